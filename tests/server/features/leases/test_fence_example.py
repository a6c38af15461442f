import re
from contextlib import closing

from tests.support.servers import App
from tests.support.shared import ROOT


def test_the_manuals_fence_check_shuts_out_a_holder_who_stalled(tmp_path):
    manual = (ROOT / "docs/leases.md").read_text()
    (example,) = re.findall(r"```python\n(.*?)```", manual.partition("## Checking the fence")[2], re.DOTALL)
    with App(f"sqlite:///{tmp_path / 'passdown.db'}") as server:
        names = {"ada": server.join("ada"), "bo": server.join("bo")}
        exec(example, names)
    with closing(names["releases"]) as releases:
        assert releases.execute("SELECT version, fence FROM live").fetchall() == [("v3", names["fresh"].fence)]
