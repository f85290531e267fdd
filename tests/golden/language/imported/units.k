const metres_per_mile = 1609.344
