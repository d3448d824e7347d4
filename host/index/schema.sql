-- One adapter's hash and grants.
CREATE TABLE scopes (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    agent TEXT NOT NULL,
    key TEXT NOT NULL UNIQUE,
    -- Only runs with `--dir` or `--adapter` have used it.
    is_passing INTEGER NOT NULL,
    -- Highest for the scope of this agent that was used last.
    used INTEGER NOT NULL,
    -- Tells this scope from one of the same id in a file that has been rebuilt.
    token INTEGER NOT NULL,
    -- The last row of `changes` that the search for copied calls has seen.
    settled INTEGER NOT NULL DEFAULT 0,
    -- How often a session has lost its last source, which may leave it to the archive.
    losses INTEGER NOT NULL DEFAULT 0,
    -- A hash of that count and of the archive's folder, as they were when `records` was last made to agree with them.
    records_mark INTEGER NOT NULL DEFAULT 0,
    -- A hash of its last change and of all its entries, as they were when none of its sessions was left to archive.
    archived_mark INTEGER
);

-- What the last scan of each source saw.
CREATE TABLE sources (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    scope INTEGER NOT NULL,
    path TEXT NOT NULL,
    -- Changes with every write, so that two processes cannot both add the same appended records.
    revision INTEGER NOT NULL,
    -- A hash of the path and the stamp, which is all that a run need compare; null if `status` has more to it.
    mark INTEGER,
    status BLOB NOT NULL,
    source BLOB NOT NULL,
    checkpoint BLOB
);
-- In the order of the rows, since a random one would make each batch rewrite all of it.
CREATE INDEX marks ON sources (scope, id, mark);
CREATE UNIQUE INDEX sources_by_path ON sources (scope, path);

-- What each source says about each session. Sessions derive from this table and the next.
CREATE TABLE fragments (
    scope INTEGER NOT NULL,
    session TEXT NOT NULL,
    source INTEGER NOT NULL,
    part TEXT NOT NULL,
    fragment BLOB NOT NULL
);
CREATE UNIQUE INDEX fragments_by_session ON fragments (scope, session, source, part);
CREATE INDEX fragments_by_source ON fragments (source);

-- The archive's entries for the sessions that have no source, and all that other machines have sent. One that is left
-- out has no `session`.
CREATE TABLE records (
    scope INTEGER NOT NULL,
    name TEXT NOT NULL,
    mark INTEGER NOT NULL,
    problem TEXT,
    session TEXT,
    agent_name TEXT,
    cwd TEXT,
    project TEXT,
    machine TEXT,
    -- The id that it has there. `session` is another while a different session has this one.
    original TEXT,
    repository TEXT,
    started_at INTEGER,
    updated_at INTEGER,
    fragment BLOB
);
CREATE UNIQUE INDEX records_by_name ON records (scope, name);
CREATE INDEX records_by_session ON records (scope, session);
CREATE INDEX problems ON records (scope) WHERE problem IS NOT NULL;
CREATE INDEX former_projects ON records (scope, cwd, project) WHERE project <> cwd AND machine IS NULL;
CREATE INDEX copies ON records (scope, original, machine) WHERE machine IS NOT NULL;
CREATE INDEX remote_projects ON records (scope, machine, cwd, project, repository) WHERE machine IS NOT NULL;

-- A hash of each session and of its entry, as they were when the archive last had all of it.
CREATE TABLE archived (scope INTEGER NOT NULL, session TEXT NOT NULL, mark INTEGER NOT NULL, PRIMARY KEY (scope, session)) WITHOUT ROWID;

CREATE TABLE sessions (
    id INTEGER PRIMARY KEY,
    scope INTEGER NOT NULL,
    session TEXT NOT NULL,
    started_at INTEGER,
    updated_at INTEGER,
    cwd TEXT,
    is_subagent INTEGER NOT NULL,
    summary BLOB NOT NULL,
    -- The id under which other sources may give it the title that it lacks.
    alias TEXT,
    parent TEXT,
    -- The rows of the sources that count, oldest first.
    sources BLOB NOT NULL,
    -- Changes with its content.
    version INTEGER NOT NULL,
    -- It comes from `records`.
    is_archived INTEGER NOT NULL,
    -- As in `records`, for a session of another machine.
    machine TEXT,
    original TEXT,
    title TEXT
);
CREATE UNIQUE INDEX sessions_by_id ON sessions (session, scope);
CREATE INDEX sessions_by_time ON sessions (updated_at);
CREATE INDEX aliases ON sessions (scope, alias) WHERE alias IS NOT NULL;
CREATE INDEX children ON sessions (scope, parent) WHERE parent IS NOT NULL;
CREATE INDEX subagents ON sessions (started_at) WHERE is_subagent;
CREATE INDEX sessions_by_cwd ON sessions (scope, cwd, updated_at) WHERE machine IS NULL;
CREATE INDEX titles ON sessions (scope, id, title) WHERE title IS NOT NULL;

-- A session's own calls. `id` is that of its row in `sessions`.
CREATE TABLE calls (id INTEGER PRIMARY KEY, scope INTEGER NOT NULL, calls BLOB NOT NULL);

-- The identities of all its calls, copies too, and the sessions that own those copies.
CREATE TABLE call_ids (id INTEGER PRIMARY KEY, scope INTEGER NOT NULL, owners BLOB NOT NULL, identities BLOB NOT NULL);

CREATE TABLE link_keys (
    scope INTEGER NOT NULL,
    session TEXT NOT NULL,
    key TEXT NOT NULL,
    role TEXT NOT NULL,
    PRIMARY KEY (scope, session, key)
) WITHOUT ROWID;
CREATE INDEX link_keys_by_key ON link_keys (scope, key, role);

-- Each session that there has been, in the order of its last change. One that is gone has no version.
CREATE TABLE changes (id INTEGER PRIMARY KEY AUTOINCREMENT, scope INTEGER NOT NULL, session TEXT NOT NULL, version INTEGER);
CREATE UNIQUE INDEX changes_by_session ON changes (scope, session);

-- The newest readings of an agent's quotas that any of its sessions has had.
CREATE TABLE limits (scope INTEGER PRIMARY KEY, limits BLOB NOT NULL);

-- The searchable text of sessions whose sources are opaque.
CREATE TABLE texts (id INTEGER PRIMARY KEY, scope INTEGER NOT NULL, version INTEGER NOT NULL, text BLOB NOT NULL);
