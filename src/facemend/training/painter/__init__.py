"""The painter: fills a crop from what is visible and the parsing."""
