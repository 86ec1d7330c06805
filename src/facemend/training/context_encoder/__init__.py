"""The Context Encoder of Pathak et al. (2016), a baseline of both papers."""
