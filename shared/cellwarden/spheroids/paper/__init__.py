"""The paper's network, with its augmentation and its study."""
