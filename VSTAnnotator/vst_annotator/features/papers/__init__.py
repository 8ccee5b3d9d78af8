"""The feature sets of the published methods.

Banerjee et al. name their families but give no parameters. The sizes are theirs, as far as they could be
reconstructed, and the parameters are ours. All are taken on the largest slice, at scales in pixels.

Nedjar et al. list GLCM contrast twice, so one is the difference average here. The Gabor banks' wavelengths
and directions are ours, and a wavelength under twice the voxel spacing is aliased.
"""
