"""What the page says, one section a file, as the blocks of `report.blocks`."""
