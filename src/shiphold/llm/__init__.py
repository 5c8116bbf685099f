"""Models and other services over HTTP: the client, the wires and the prices."""
