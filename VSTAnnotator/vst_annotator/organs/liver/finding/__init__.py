"""Finding the liver on a CT that comes without a mask of it."""
