from tests.bench.inbox import scale


def test_the_inbox_benchmark_runs_and_fails_if_its_target_is_missed(capsys, monkeypatch):
    monkeypatch.setattr(scale, "TARGET", 0)
    assert scale.main(["--small=300", "--large=400", "--requests=1"]) == 1
    assert capsys.readouterr().out.count("ratio") == 6
