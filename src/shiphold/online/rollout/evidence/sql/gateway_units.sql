-- One value for each unit: the mean of its measurements in the step, or a counter's total.
-- A unit that met the candidate at all is the candidate's. Leaving it out would hide the failures
-- that sent it back to the baseline.
SELECT
    multiIf(max(is_stale), 'stale', on_candidate > 0, 'candidate', 'baseline') AS arm,
    sum(added) AS measurements,
    sumIf(added, variant = 'candidate') AS on_candidate,
    max(kind IN ('counter', 'running_counter')) AS is_counter,
    on_candidate > 0 AND on_candidate < measurements AS is_crossed,
    multiIf(
        is_counter, sum(gained),
        on_candidate > 0, sumIf(gained, variant = 'candidate') / on_candidate,
        sum(gained) / measurements
    ) AS value
FROM
(
    SELECT unit, variant, kind, total AS gained, toInt64(count) AS added, false AS is_stale
    FROM points
    WHERE kind IN ('values', 'counter') AND time >= {since:Int64}
    UNION ALL
    -- These kinds are sent again on every export, also for a unit that has left. A histogram's
    -- count tells whether it was active. For the others nothing does, so every unit that they
    -- reported before the step is left out, whichever variant it has now.
    SELECT unit, any(variant), kind,
        if(kind = 'held_value', sum(total), argMax(total, time) - argMaxIf(total, time, time < {since:Int64})),
        if(kind = 'running_values', toInt64(max(count)) - toInt64(maxIf(count, time < {since:Int64})), toInt64(count())),
        kind != 'running_values' AND min(time) < {since:Int64}
    FROM points
    WHERE kind NOT IN ('values', 'counter')
    GROUP BY kind, unit, series
    HAVING max(time) >= {since:Int64}
)
WHERE added > 0 AND unit NOT IN (SELECT sipHash64(arrayJoin({left_out:Array(String)})))
GROUP BY unit
