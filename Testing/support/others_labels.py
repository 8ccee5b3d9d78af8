"""Labels as other software writes them: ePAD's AIM, and ONLIRA from an ontology editor."""

import json
from xml.etree.ElementTree import Element, SubElement, tostring

from pydicom.uid import generate_uid

AIM = "gme://caCORE.caCORE/4.4/edu.northwestern.radiology.AIM"
ONLIRA = "http://vavlab.ee.boun.edu.tr/carera/onlira.owl#"
_NAMESPACES = {"xmlns": AIM, "xmlns:xsi": "http://www.w3.org/2001/XMLSchema-instance"}


def shape(kind, image_uid, points, included=True):
    """`points` are (x, y), with the first pixel's corner at 0."""
    coordinates = [
        {"coordinateIndex": {"value": index}, "x": {"value": float(x)}, "y": {"value": float(y)}}
        for index, (x, y) in enumerate(points)
    ]
    return {
        "xsi:type": f"TwoDimension{kind}",
        "includeFlag": {"value": included},
        "imageReferenceUid": {"root": image_uid},
        "referencedFrameNumber": {"value": 1},
        "twoDimensionSpatialCoordinateCollection": {"TwoDimensionSpatialCoordinate": coordinates},
    }


def characteristic(question, code, meaning):
    name = {"xmlns:iso": "uri:iso.org:21090", "value": meaning}
    coded = {"code": code, "codeSystemName": "RadLex", "iso:displayName": name}
    return {"typeCode": [coded], "label": {"value": question}}


def save_aim(path, answers, shapes=(), patient="P1", template="Liver", **more):
    """As JSON or XML, by the extension. Each answer is a question, a code and its meaning."""
    observation = characteristic("Lesion Type", "RID39466", "liver mass") | {
        "imagingObservationCharacteristicCollection": {
            "ImagingObservationCharacteristic": [characteristic(*answer) for answer in answers]
        }
    }
    annotation = {
        "uniqueIdentifier": {"root": generate_uid()},
        "typeCode": [{"code": template, "codeSystemName": "99EPAD"}],
        "name": {"value": "Lesion1~sp1~-~sp1~-1~sp1~#FFFFFF"},
        "imagingObservationEntityCollection": {"ImagingObservationEntity": [observation]},
        "markupEntityCollection": {"MarkupEntity": list(shapes)},
    }
    collection = _NAMESPACES | {
        "user": {"loginName": {"value": "reader"}},
        "person": {"id": {"value": patient}},
        "imageAnnotations": {"ImageAnnotation": [annotation | more]},
    }
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".json":
        path.write_text(json.dumps({"ImageAnnotationCollection": collection}))
    else:
        path.write_bytes(tostring(_filled(Element("ImageAnnotationCollection"), collection)))
    return path


def _filled(element, node):
    for name, value in node.items():
        if isinstance(value, dict | list):
            for child in value if isinstance(value, list) else [value]:
                _filled(SubElement(element, name), child)
        else:
            element.set(name, str(value).lower() if isinstance(value, bool) else str(value))
    return element


def save_onlira(path, *individuals):
    """RDF/XML with the DOCTYPE that the OWL API writes."""
    path.write_text(
        f'<?xml version="1.0"?>\n<!DOCTYPE rdf:RDF [<!ENTITY onlira "{ONLIRA}">\n'
        '<!ENTITY xsd "http://www.w3.org/2001/XMLSchema#">]>\n'
        '<rdf:RDF xml:base="http://example.org/case" xmlns:onlira="&onlira;" '
        'xmlns:owl="http://www.w3.org/2002/07/owl#" xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
        f"{''.join(individuals)}</rdf:RDF>",
        encoding="utf-8",
    )
    return path


def individual(name, *classes, **properties):
    """A value that begins with # is another individual."""
    lines = [f'<rdf:type rdf:resource="&onlira;{one}"/>' for one in classes]
    for key, value in properties.items():
        if str(value).startswith("#"):
            lines.append(f'<onlira:{key} rdf:resource="{value}"/>')
        elif isinstance(value, bool):
            lines.append(f'<onlira:{key} rdf:datatype="&xsd;boolean">{str(value).lower()}</onlira:{key}>')
        else:
            lines.append(f"<onlira:{key}>{value}</onlira:{key}>")
    return f'<owl:NamedIndividual rdf:about="#{name}">{"".join(lines)}</owl:NamedIndividual>'
