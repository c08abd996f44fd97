import re
import subprocess
import sys
from pathlib import Path

import httpx2
import pytest
from cap_rules import chain_of
from receivers import free_port, is_listening, wait_until

NAME = "<script>alert(1)</script> & \"a/b\" '{{7*7}}' 武汉"


@pytest.fixture
def demo():
    port = free_port()
    command = [Path(sys.executable).with_name("heatward"), "serve", "--demo", "--port", str(port)]
    with subprocess.Popen(command) as process:
        try:
            wait_until(lambda: is_listening(port))
            yield f"http://127.0.0.1:{port}"
        finally:
            process.terminate()


def test_the_demo_in_a_browser(demo, browser):
    with httpx2.Client(base_url=demo, trust_env=False, timeout=60) as http:
        assert {row["simulated"] for row in http.get("/api/v1/warnings").json()} == {True}
        links = re.findall(r"/cap/[\w-]+\.xml", http.get("/cap/feed.atom").text)
        assert {re.search("<status>(.*?)<", http.get(link).text)[1] for link in links} == {"Test"}
        assert http.post("/api/v1/readings", headers={"Authorization": "Bearer x"}).is_client_error
    for locale, words in {
        "en-GB": ("SIMULATED", "not an all-clear", "Red", "too high"),
        "zh-CN": ("模拟数据", "这不代表没有危险", "红色", "偏高"),
    }.items():
        for width in (320, 1280):
            page = browser.new_page(locale=locale, viewport={"width": width, "height": 700})
            page.on(
                "request",
                lambda request: pytest.fail(request.url) if demo not in request.url else None,
            )
            page.goto(demo)
            assert words[1] in page.inner_text(".unknown")
            assert "Outpost" in page.inner_text(".unknown")
            assert words[2] in page.locator("td .level").first.inner_text()
            assert page.locator(".map a").count() == 5
            for step in ("a:text('Care home')", "nav a:nth-child(2)", None):
                assert words[0] in page.inner_text(".banner")
                assert page.evaluate("document.documentElement.scrollWidth") <= width
                if "/site" in page.url:
                    assert words[3] in page.inner_text("#sensors")
                    assert page.locator(".fan .start").count() == page.locator(".card").count() == 3
                if step:
                    page.click(step)
            assert len(re.findall(rb"/Type /Page\b(?!s)", page.pdf(format="Letter"))) == 1


def test_names_stay_text(serve, town_site, webhook, browser):
    site = town_site | {"name": NAME, "lat": -33.9, "lon": 179.9}
    running = serve(site=[site], recipient=[{"name": "hook", "url": webhook.url}])
    running.post("observations", [{"date": "2023-07-20", "tmax": 48}], site=NAME)
    running.settle()
    page = browser.new_page()
    page.goto(running.url)
    page.click(".sites a")
    assert page.inner_text("h1").startswith(NAME)
    assert page.locator("script").count() == 0
    assert chain_of(running)[0].findtext("info/area/areaDesc") == NAME
    assert NAME in webhook.titles[0]
    assert page.goto(f"{running.url}/site?name=nowhere").status == 404
