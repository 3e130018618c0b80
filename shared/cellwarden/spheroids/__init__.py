"""Each spheroid's shape and state from its picture, and each drug's potency from a lid of them."""
