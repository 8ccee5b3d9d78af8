"""The Report as RDF. Triples are plain tuples here, so rdflib and Oxigraph take the same ones."""
