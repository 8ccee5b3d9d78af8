"""Between MRML nodes and the engine. It needs no application and no Qt, so it runs on `slicer-core` too."""
