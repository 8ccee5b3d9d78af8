"""The lung's roles."""

from vst_annotator.case.organ_type import OrganType

LUNG = OrganType("lung", names=("pulmonary",), code="39607008", paired=True)
