"""The features from which the appearance of a liver lesion is learned."""
