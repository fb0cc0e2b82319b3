"""Stand-ins for functions of OpenCV and scikit-image, in the modules `opencv` and `skimage`."""
