"""Rules about versions, devices and the hardware that code needs."""
