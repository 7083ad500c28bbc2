import re
from graphlib import TopologicalSorter

from lunarbook.files import PACKAGE


def test_imports_point_one_way_between_the_packages_parts():
    needs = {}
    for path in PACKAGE.rglob("*.py"):
        part = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
        found = re.findall(r"from lunarbook(?:\.| import )(\w+)", path.read_text("utf-8"))
        needs.setdefault(part, set()).update(set(found) - {part})
    order = list(TopologicalSorter(needs).static_order())  # a cycle is an error that names it
    steps = ["rain", "reading", "paper", "study"]
    assert sorted(steps, key=order.index) == steps
