-- A session's latest grade replaces its earlier ones. Where no order is known, the worse counts.
SELECT
    toString(variant) AS arm,
    count() AS measurements,
    false AS is_counter,
    false AS is_crossed,
    argMax(total, (time, received, total * {worse:Int8})) AS value
FROM points
WHERE time >= {since:Int64} AND (variant = 'difference') = (metric = {difference:String})
GROUP BY unit, variant
