-- A session's latest grade replaces its earlier ones.
SELECT
    toString(variant) AS arm,
    count() AS measurements,
    false AS is_counter,
    false AS is_crossed,
    argMax(total, (time, total)) AS value
FROM points
WHERE time >= {since:Int64} AND (variant = 'difference') = (metric = {difference:String})
GROUP BY unit, variant
