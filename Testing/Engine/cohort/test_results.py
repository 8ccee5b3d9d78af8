from vst_annotator.cli.results import show_results


def test_the_terminal_rounds_measurements_and_never_an_id(capsys):
    show_results(("case_id", "size"), [{"case_id": "2024.00017", "size": "12.345678"}], None, as_csv=False)
    assert capsys.readouterr().out.split()[2:] == ["2024.00017", "12.35"]
