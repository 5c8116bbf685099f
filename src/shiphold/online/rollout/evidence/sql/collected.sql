-- The same from the Collector's tables, by the rules of points.py.
SELECT DISTINCT
    MetricName AS metric,
    kind,
    sipHash64(Attributes['shiphold.unit']) AS unit,
    transform(
        Attributes['shiphold.variant'],
        ['baseline', 'control', 'candidate', ''],
        ['baseline', 'baseline', 'candidate', if({source:String} = 'eval', 'difference', '')],
        ''
    ) AS variant,
    sipHash64(
        mapSort(ResourceAttributes), ScopeName, mapSort(ScopeAttributes), mapSort(Attributes),
        if(startsWith(kind, 'running'), toUnixTimestamp64Nano(toDateTime64(StartTimeUnix, 9)), 0)
    ) AS series,
    toUnixTimestamp64Nano(toDateTime64(TimeUnix, 9)) AS time,
    total,
    count,
    0 AS received
FROM
(
    SELECT MetricName, ResourceAttributes, ScopeName, ScopeAttributes, Attributes,
        StartTimeUnix, TimeUnix, Flags, Value AS total, 1 AS count,
        if(mapContains(ResourceAttributes, 'telemetry.sdk.name'), 'held_value', 'values') AS kind
    FROM {database:Identifier}.{gauge:Identifier}
    UNION ALL
    SELECT MetricName, ResourceAttributes, ScopeName, ScopeAttributes, Attributes,
        StartTimeUnix, TimeUnix, Flags, Value, 1,
        ['counter', 'running_counter'][AggregationTemporality]
    FROM {database:Identifier}.{sum:Identifier}
    WHERE IsMonotonic AND {source:String} = 'gateway'
    UNION ALL
    SELECT MetricName, ResourceAttributes, ScopeName, ScopeAttributes, Attributes,
        StartTimeUnix, TimeUnix, Flags, Sum, Count,
        ['values', 'running_values'][AggregationTemporality]
    FROM {database:Identifier}.{histogram:Identifier}
    WHERE {source:String} = 'gateway'
    UNION ALL
    SELECT MetricName, ResourceAttributes, ScopeName, ScopeAttributes, Attributes,
        StartTimeUnix, TimeUnix, Flags, Sum, Count,
        ['values', 'running_values'][AggregationTemporality]
    FROM {database:Identifier}.{exponential_histogram:Identifier}
    WHERE {source:String} = 'gateway'
)
WHERE MetricName IN {metrics:Array(String)}
    AND Attributes['shiphold.experiment'] = {experiment:String}
    AND Attributes['shiphold.unit'] != '' AND variant != '' AND kind != ''
    AND bitAnd(Flags, 1) = 0 AND abs(total) <= 1e100 AND time <= {until:Int64}
    AND NOT (startsWith(kind, 'running') AND toUnixTimestamp(StartTimeUnix) = 0)
