"""Labels that radiologists entered in other software: AIM annotations, and RDF in an ontology."""
