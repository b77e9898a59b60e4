"""Tables of aggregates, intervals and claims, made from the tables of responses and sentences."""
