"""Liver CT."""

from pathlib import Path

from vst_annotator import registry

registry.PACKS["liver-ct"] = Path(__file__).parent / "liver-ct"
registry.ORGANS.add(__name__, {"liver": "roles:LIVER"})
registry.PHRASERS.add(__name__, {"liver": "phrases:LiverPhraser"})
registry.ILLUSTRATORS.add(__name__, {"liver": "illustrations:ILLUSTRATOR"})
registry.FAMILIES.add(
    __name__,
    {"load": "anatomy.lesion_load:FAMILY"},
)
registry.RULES.add(
    __name__,
    {
        "arterial": "rules.arterial:RULES",
        "calcification": "rules.calcification:RULES",
        "contents": "rules.contents:RULES",
        "cysts": "rules.cysts:RULES",
        "density": "rules.density:RULES",
        "deposits": "rules.deposits:RULES",
        "enhancement": "rules.enhancement:RULES",
        "kinetics": "rules.kinetics:RULES",
        "liver_size": "rules.liver_size:RULES",
        "load": "rules.load:RULES",
        "neighbours": "rules.neighbours:RULES",
        "parenchyma": "rules.parenchyma:RULES",
        "parts": "rules.parts:RULES",
        "pattern": "rules.pattern:RULES",
        "place": "rules.place:RULES",
        "rim": "rules.rim:RULES",
        "segments": "rules.segments:RULES",
        "surroundings": "rules.surroundings:RULES",
        "vessels": "rules.vessels:RULES",
    },
)
registry.COUNTING_RULES.update(["load.lesion_load", "load.lesion_count", "liver_size.tumour_burden"])
registry.CONCLUSIONS.add(
    __name__, {"threshold_growth": "li_rads:threshold_growth", "li_rads": "li_rads:categories"}
)
registry.ORGAN_FINDERS.add(__name__, {"liver": "finding.finder:find_liver"})
registry.LESION_SEARCHES.add(__name__, {"liver": "anatomy.lesion_load:search_once"})
registry.ORGAN_CHECKS.add(__name__, {"liver": "checks:CHECKS"})
registry.ONTOLOGIES.add(__name__, {"ONLIRA": "onlira:onlira_triples"})
registry.FINDING_READERS.add(__name__, {"ONLIRA": "onlira_findings:OnliraFindings"})
registry.NAMESPACES["onlira"] = "http://vavlab.ee.boun.edu.tr/carera/onlira.owl#"
registry.QUERY_FOLDERS.append(Path(__file__).parent / "queries")
registry.RENAMED_FIELDS["liver_centre_mm"] = "organ_centre_mm"
registry.RENAMED_FEATURES["contrast_liver_hu"] = "contrast_reference_hu"
# In RadLex a smooth margin is circumscribed, and a lobulated or irregular one is not. We rate that apart.
registry.CORRECTED_CODES["margin_contour", "RADLEX", "RID5714"] = ("RID5912", "smooth")
registry.CORRECTED_CODES["margin_contour", "RADLEX", "RID5711"] = ("RID5801", "lobular")
registry.CORRECTED_CODES["margin_contour", "RADLEX", "RID5715"] = None  # "Irregular" is the shape's code.
