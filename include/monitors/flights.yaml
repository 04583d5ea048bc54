# Flights from New York in 2013, and whether each arrived late.
source: ../../plugins/driftline/sample/flights.parquet
time_column: departure
timezone: America/New_York
label_column: late

# No new rows will come, so this monitor runs only by hand: trigger driftline_flights_check with a window_end
# such as 2013-03-06, and then with later ones. Leave this line out, and a monitor runs each night at 02:00.
schedule: null

# alerts:
#   - email: you@example.com
#   - slack: slack_default
