"""The paper's comparison of methods, by density, training images and training length."""
