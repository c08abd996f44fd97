-- Days count from 1970-01-01; moments are seconds from then, in UTC.
CREATE TABLE sites (
    name TEXT PRIMARY KEY,
    source TEXT NOT NULL,
    place TEXT,            -- JSON; null until the site has had data
    issue INTEGER NOT NULL REFERENCES issues,
    alert TEXT NOT NULL,   -- JSON
    lost INTEGER NOT NULL
);
CREATE TABLE models (
    id INTEGER PRIMARY KEY,
    site TEXT NOT NULL,
    recipe TEXT NOT NULL,
    trained_on INTEGER NOT NULL,
    observed_days INTEGER NOT NULL,
    content BLOB NOT NULL  -- a model file
);
CREATE INDEX models_by_site ON models (site, id, recipe, trained_on, observed_days);
CREATE TABLE issues (
    id INTEGER PRIMARY KEY,
    site TEXT NOT NULL,
    as_of INTEGER NOT NULL,
    issued_at REAL NOT NULL,
    expires REAL NOT NULL,
    model INTEGER REFERENCES models,
    content BLOB NOT NULL  -- JSON, compressed with zlib
);
CREATE INDEX issues_by_site ON issues (site, as_of);
CREATE TABLE scores (
    issue INTEGER NOT NULL REFERENCES issues,
    horizon INTEGER NOT NULL,
    site TEXT NOT NULL,
    last_day INTEGER NOT NULL,
    level INTEGER,
    chances TEXT NOT NULL, -- JSON: the forecast's and the usual chances of levels 1-3 or worse
    outcome INTEGER,
    PRIMARY KEY (issue, horizon)
) WITHOUT ROWID;
CREATE INDEX unscored ON scores (site, last_day) WHERE outcome IS NULL;

CREATE TABLE observations (
    site TEXT NOT NULL,
    day INTEGER NOT NULL,
    tmax REAL, tmin REAL, tmean REAL, dewpoint REAL, rh REAL, wind REAL, pressure REAL,
    precip REAL, filled REAL,
    simulated INTEGER NOT NULL,
    PRIMARY KEY (site, day)
) WITHOUT ROWID;
CREATE TABLE forecast_runs (
    site TEXT NOT NULL,
    issued INTEGER NOT NULL,
    source TEXT NOT NULL,
    content TEXT NOT NULL, -- JSON: each variable's values from lead 0 on
    PRIMARY KEY (site, issued)
) WITHOUT ROWID;
CREATE TABLE readings (
    site TEXT NOT NULL,
    node TEXT NOT NULL,
    time INTEGER NOT NULL,
    temp REAL, rh REAL, dewpoint REAL,
    PRIMARY KEY (site, node, time)
) WITHOUT ROWID;
-- A node's days are up to date before `stale_from`; `arrivals` counts its batches of readings.
CREATE TABLE nodes (
    site TEXT NOT NULL,
    node TEXT NOT NULL,
    timezone TEXT,
    stale_from INTEGER NOT NULL,
    arrivals INTEGER NOT NULL,
    PRIMARY KEY (site, node)
) WITHOUT ROWID;
CREATE TABLE node_days (
    site TEXT NOT NULL,
    node TEXT NOT NULL,
    day INTEGER NOT NULL,
    content TEXT NOT NULL, -- JSON
    PRIMARY KEY (site, node, day)
) WITHOUT ROWID;

CREATE TABLE cap_messages (
    id INTEGER PRIMARY KEY,
    identifier TEXT NOT NULL UNIQUE,
    site TEXT NOT NULL,
    kind TEXT NOT NULL,
    reference TEXT NOT NULL,
    sent REAL NOT NULL,
    expires REAL NOT NULL,
    headlines TEXT NOT NULL, -- JSON, by language
    content BLOB NOT NULL    -- XML, compressed with zlib
);
CREATE INDEX cap_by_site ON cap_messages (site, id);
CREATE INDEX cap_by_expiry ON cap_messages (expires);
CREATE TABLE outbox (
    id INTEGER PRIMARY KEY,
    identifier TEXT NOT NULL UNIQUE,
    recipient TEXT NOT NULL,
    site TEXT NOT NULL,    -- empty in a message to the operator
    levels TEXT NOT NULL,  -- JSON: what this recipient has been told
    title TEXT NOT NULL,
    body TEXT NOT NULL,
    created REAL NOT NULL,
    expires REAL NOT NULL,
    attempts INTEGER NOT NULL DEFAULT 0,
    state TEXT NOT NULL DEFAULT 'pending' CHECK (state IN ('pending', 'delivered', 'expired'))
);
CREATE INDEX outbox_by_site ON outbox (site, recipient, id);
CREATE INDEX outbox_by_state ON outbox (state, recipient, site, id);
CREATE TABLE heartbeat (id INTEGER PRIMARY KEY, moment REAL NOT NULL);
