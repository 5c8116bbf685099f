-- The points that the receiver stored.
SELECT metric, kind, unit, variant, series, time, total, measured AS count, received
FROM shiphold_points_v1 FINAL
WHERE time <= {until:Int64}
    AND stream IN (SELECT sipHash64({experiment:String}, {source:String}, arrayJoin({metrics:Array(String)})))
