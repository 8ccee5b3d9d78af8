"""The name under which a lesion is followed from study to study."""

from vst_annotator.reports.report import Finding, Report


def track_of(report: Report, finding: Finding) -> str:
    """The lesion's tracking UID in DICOM and its track in RDF are both made from this.

    A lesion takes the track of the earlier one that a reader paired it with. In a merge or a split, the
    largest lesion of one study hands its track to the largest of the next, so no two lesions share one.
    """
    pairing = report.pairing
    if pairing and pairing.earlier:
        for pair in pairing.pairs:
            if pair.current[:1] == (finding.id,) and (pair.earlier or pair.returns):
                return pair.returns or pairing.earlier[-1].named(pair.earlier)[0].track
    return f"{report.id}:{finding.id}"
