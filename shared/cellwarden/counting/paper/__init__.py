"""The methods of the paper on counting cells with a U-Net, and its study."""
