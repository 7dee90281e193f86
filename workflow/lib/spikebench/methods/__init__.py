"""The specs of built-in and custom methods, and the runner that calls them."""
