"""llama.cpp, and the child process it runs in.

Fronts use `client` and `request`. The modules that import llama_cpp load only in the child.
"""
