"""The few changes that Python's GPU frameworks need to run on the simulator. `hooks` lists them."""
