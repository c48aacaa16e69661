"""Changes to many cameras at once. A list, a site file and a copy all go through one `Plan`."""
