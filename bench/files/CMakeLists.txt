# The benchmark of reading and writing files.
