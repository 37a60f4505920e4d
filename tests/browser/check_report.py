"""Renders pages of `gnntrain report` in headless Chromium, and fails if any is hard to read or unsafe.

Each is checked wide and narrow, light and dark. Faults are then planted, to show that the checks find them.
"""

import argparse
import itertools
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import made_up_runs
from playwright.sync_api import sync_playwright  # type: ignore[import-not-found]

FIND_FAULTS = Path(__file__).with_name("faults.js").read_text()

VIEWS = [*itertools.product([1280, 360], ["light", "dark"]), (900, "light")]

PLANTED = [
    ("overflow", '<div style="width:400px;height:1px"></div>'),
    ("overlap", '<p>one</p><p style="margin-top:-1.2em">two</p>'),
    ("clipped", '<p style="width:2em;overflow:hidden;white-space:nowrap">a long label</p>'),
    ("contrast", '<p style="color:#aaa">faint</p>'),
    ("small", '<p style="font-size:8px">tiny</p>'),
    ("split", '<p style="width:2em">123,456</p>'),
    ("request", '<p style="background:url(planted.png)">picture</p>'),
    ("markup", made_up_runs.HOSTILE),
]


def faults_of(browser, path, width, scheme, screenshot=None):
    # Without the page's own policy, which would hide a failure to escape.
    page = browser.new_page(
        viewport={"width": width, "height": 800}, color_scheme=scheme, bypass_csp=True, offline=True
    )
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(path.as_uri())
    if screenshot:
        page.screenshot(path=screenshot, full_page=True)
    faults = page.evaluate(FIND_FAULTS)
    page.evaluate("document.querySelectorAll('details').forEach((details) => (details.open = true))")
    faults += page.evaluate(FIND_FAULTS)
    red = page.evaluate("getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0]")
    if (int(red) < 128) != (scheme == "dark"):
        faults.append(f"scheme: the page is not {scheme}")
    if path.stem == "hostile" and made_up_runs.HOSTILE not in page.inner_text(".verdict"):
        faults.append("markup: the verdict is not shown as it was written")
    page.close()
    return sorted({*faults, *(f"request: {url}" for url in requests if url != path.as_uri())})


def behaviour_faults(browser, folder):
    page = browser.new_page(offline=True)
    page.goto((folder / "one.html").as_uri())
    page.locator(".paste").nth(1).click()
    if page.evaluate("getSelection().toString().trim()") != "'sampler.fanout=[15,10,2]' runtime.prefetch=4":
        yield "a click does not select an override"
    page.goto((folder / "twelve.html").as_uri())
    page.hover(".curves li.n5")
    read_styles = """(lines) => lines.map((line) => getComputedStyle(line))
        .map((style) => [style.opacity, style.stroke + style.strokeDasharray])"""
    styles = page.locator(".plot").first.locator("polyline").evaluate_all(read_styles)
    if [number for number, (opacity, _) in enumerate(styles, 1) if opacity == "1"] != [5]:
        yield "pointing at a name does not pick out its line"
    if len({look for _, look in styles}) != 12:
        yield "two of twelve lines look alike"
    page.close()


def missed_faults(browser, folder):
    planted = folder / "planted.html"
    for kind, markup in PLANTED:
        planted.write_text((folder / "brief.html").read_text().replace("</main>", markup + "</main>"))
        if not any(fault.startswith(kind) for fault in faults_of(browser, planted, 360, "light")):
            yield f"this check misses a planted fault: {kind}"


def write_pages(program, folder):
    def run(*arguments):
        subprocess.run([program, *arguments], cwd=folder, check=True, stdout=subprocess.DEVNULL)

    config = Path(__file__).resolve().parents[2] / "configs/quickstart.yaml"
    run(
        config,
        "-q",
        "train.epochs=2",
        "model.hidden=16",
        "runtime.device=cpu",
        "data.cache=false",
        "output.dir=real",
        "--report-utilization",
    )
    for name, runs in (made_up_runs.pages(folder / "runs") | {"real": ["real"]}).items():
        run("report", *runs, "--out", f"{name}.html")
    return sorted(folder.glob("*.html"))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="the gnntrain to test")
    parser.add_argument("--screenshots", type=Path, help="a folder for a picture of every view")
    arguments = parser.parse_args()

    faults = []
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        folder = Path(scratch)
        pages = write_pages(arguments.program.resolve(), folder)
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--host-resolver-rules=MAP * ~NOTFOUND"]
        )
        for path, (width, scheme) in itertools.product(pages, VIEWS):
            view = f"{path.stem}-{width}-{scheme}"
            screenshot = arguments.screenshots and arguments.screenshots / f"{view}.png"
            faults += [f"{view}: {fault}" for fault in faults_of(browser, path, width, scheme, screenshot)]
        faults += [*behaviour_faults(browser, folder), *missed_faults(browser, folder)]
    print("\n".join(faults) or f"{len(pages)} pages are clean in {len(VIEWS)} views each")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
