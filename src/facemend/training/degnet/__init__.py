"""DEGNet: Zhang et al., the domain embedded multi-model GAN for face inpainting."""
