-- A row's key comes from the point alone, so a point that is sent twice is one row under FINAL.
CREATE TABLE IF NOT EXISTS shiphold_points_v1
(
    experiment LowCardinality(String),
    source LowCardinality(String),
    metric LowCardinality(String),
    stream UInt64 MATERIALIZED sipHash64(experiment, source, metric), -- quicker to sort by
    kind Enum8('values' = 1, 'counter' = 2, 'running_values' = 3, 'running_counter' = 4, 'held_value' = 5),
    unit_name String EPHEMERAL,
    unit UInt64 DEFAULT sipHash64(unit_name),
    variant Enum8('baseline' = 1, 'candidate' = 2, 'difference' = 3),
    series UInt64,
    time Int64,
    total Float64,
    measured UInt64,
    received Int64
)
ENGINE = ReplacingMergeTree(received)
-- Time comes early, so that parts hardly overlap and FINAL has little to merge.
ORDER BY (stream, kind, time, unit, series, total)
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1
