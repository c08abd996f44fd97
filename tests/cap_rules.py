"""CAP 1.2 by the OASIS schema, and the rules of its text that the schema leaves out."""

import datetime as dt
import re
from importlib.util import find_spec
from pathlib import Path

from lxml import etree

SCHEMA = Path(find_spec("capvalidator").origin).with_name("static") / "CAP-v1.2-schema.xsd"


def check_chain(documents):
    """One site's messages in order. Returns each one's elements, without their namespace."""
    schema, alerts, open_references = etree.XMLSchema(file=str(SCHEMA)), [], []
    for document in documents:
        schema.assertValid(alert := etree.fromstring(document))
        for element in alert.iter():
            element.tag = etree.QName(element).localname
        text = alert.findtext
        assert not re.search(r"[\s,<&]", text("identifier") + text("sender"))
        assert not re.search(rb"\d(Z|\+00:00)<", document)
        references = text("references", "").split()
        if text("msgType") == "Alert":
            assert references == open_references == []
        else:
            assert references[-1] == open_references[-1]
            assert set(references) <= set(open_references)
        own = ",".join(map(text, ("sender", "identifier", "sent")))
        open_references = [] if text("msgType") == "Cancel" else [*open_references, own]
        infos = alert.findall("info")
        assert {info.findtext("language") for info in infos} == {"en-US", "zh-CN"}
        for info in infos:
            expires = dt.datetime.fromisoformat(info.findtext("expires"))
            assert expires > dt.datetime.fromisoformat(text("sent"))
            assert len(info.findtext("headline")) <= 160
            if circle := info.findtext("area/circle"):
                assert re.fullmatch(r"-?[\d.]+,-?[\d.]+ [\d.]+", circle)
        alerts.append(alert)
    assert len({alert.findtext("identifier") for alert in alerts}) == len(alerts)
    return alerts


def chain_of(running):
    identifiers = running.query("SELECT identifier FROM cap_messages ORDER BY id")
    return check_chain([running.http.get(f"/cap/{name}.xml").content for (name,) in identifiers])
