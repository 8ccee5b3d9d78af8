from support.reads import LEFT, started


def test_what_a_notebook_shows_of_each_object_is_a_line_or_two():
    reading, left, _ = started()
    reading.accept(left, "density")
    report, case = reading.report, reading.case
    assert repr(report) == "<Report of case 'phantom' by pack 'liver-ct': 2 lesions, 5 terms, in review>"
    assert repr(report.lesions[0]) == f"<Finding {left}: {LEFT.sum()} voxels, 2 of 4 terms answered>"
    assert repr(case) == "<Case 'phantom': 2 lesions, liver; <Image 100 × 60 × 30, 1 × 1 × 1 mm>>"
    others = (reading, reading.pack, case.lesions[0], report.lesions[0].outline, report.terms["density"])
    assert [len(repr(each)) < 150 for each in others] == [True] * 5
