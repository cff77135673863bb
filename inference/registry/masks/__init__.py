"""Data sets of images and masks, and training and comparing segmentation models on them."""
