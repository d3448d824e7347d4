-- docs/postgres.md describes these tables. Every key starts with the machine.

DO $$ BEGIN
    -- `IF NOT EXISTS` would need the right to create one even where an administrator has.
    IF NOT EXISTS (SELECT FROM pg_namespace WHERE nspname = 'agents') THEN CREATE SCHEMA agents; END IF;
END $$;

CREATE TABLE agents.version (version integer NOT NULL);
INSERT INTO agents.version VALUES (0);

CREATE TABLE agents.machines (
    machine text COLLATE "C" PRIMARY KEY,
    owner text NOT NULL DEFAULT current_user,
    synced_at timestamptz
);

CREATE TABLE agents.projects (
    machine text COLLATE "C" REFERENCES agents.machines ON DELETE CASCADE,
    path text COLLATE "C",
    repository text COLLATE "C",
    PRIMARY KEY (machine, path)
);
CREATE INDEX projects_by_repository ON agents.projects (repository);

CREATE TABLE agents.sessions (
    machine text COLLATE "C" REFERENCES agents.machines ON DELETE CASCADE,
    id text COLLATE "C",
    agent text COLLATE "C" NOT NULL,
    agent_name text NOT NULL,
    session_id text COLLATE "C" NOT NULL,
    title text,
    first_prompt text,
    cwd text COLLATE "C",
    project text COLLATE "C",
    repository text COLLATE "C",
    git_branch text,
    model text,
    started_at timestamptz,
    updated_at timestamptz NOT NULL,
    parent_id text COLLATE "C",
    relation text,
    head_id text COLLATE "C" NOT NULL,
    links jsonb NOT NULL,
    badges text[] NOT NULL,
    context jsonb,
    prompts bigint NOT NULL,
    tool_calls bigint NOT NULL,
    calls bigint NOT NULL,
    turns bigint NOT NULL,
    input bigint NOT NULL,
    output bigint NOT NULL,
    cache_read bigint NOT NULL,
    cache_write bigint NOT NULL,
    approximate boolean NOT NULL,
    cost_usd double precision,
    total_cost_usd double precision,
    cost_is_partial boolean NOT NULL,
    is_gone boolean NOT NULL,
    -- Another machine had this session when it was sent.
    is_shared boolean NOT NULL,
    -- For sync: its name in the archive, its bucket and mark, and the landmarks of its turns and calls.
    entry text COLLATE "C" NOT NULL,
    bucket smallint NOT NULL,
    mark bigint NOT NULL,
    landmarks text NOT NULL,
    PRIMARY KEY (machine, id)
);
CREATE INDEX sessions_by_id ON agents.sessions (id);
CREATE INDEX sessions_by_shown_id ON agents.sessions (session_id);
CREATE INDEX sessions_by_time ON agents.sessions (updated_at);
CREATE INDEX sessions_by_agent ON agents.sessions (agent);
CREATE INDEX sessions_by_parent ON agents.sessions (machine, parent_id) WHERE parent_id IS NOT NULL;
CREATE INDEX shared_sessions ON agents.sessions (session_id) WHERE is_shared;

CREATE TABLE agents.calls (
    machine text COLLATE "C",
    session text COLLATE "C",
    number integer,
    identity bigint,
    agent text COLLATE "C" NOT NULL,
    time timestamptz NOT NULL,
    model text COLLATE "C",
    input bigint NOT NULL,
    output bigint NOT NULL,
    cache_read bigint NOT NULL,
    cache_write bigint NOT NULL,
    approximate boolean NOT NULL,
    cost_usd double precision,
    unpriced text COLLATE "C",
    PRIMARY KEY (machine, session, number),
    FOREIGN KEY (machine, session) REFERENCES agents.sessions ON DELETE CASCADE ON UPDATE CASCADE
);
CREATE INDEX calls_by_time ON agents.calls (time);
CREATE INDEX calls_by_identity ON agents.calls (machine, identity) WHERE identity IS NOT NULL;

CREATE TABLE agents.turns (
    machine text COLLATE "C",
    session text COLLATE "C",
    number integer,
    json text NOT NULL,
    PRIMARY KEY (machine, session, number),
    FOREIGN KEY (machine, session) REFERENCES agents.sessions ON DELETE CASCADE ON UPDATE CASCADE
);

CREATE TABLE agents.passages (
    machine text COLLATE "C",
    session text COLLATE "C",
    turn integer,
    place integer,
    piece integer,
    kind text COLLATE "C" NOT NULL,
    text text NOT NULL,
    words tsvector NOT NULL,
    PRIMARY KEY (machine, session, turn, place, piece),
    FOREIGN KEY (machine, session) REFERENCES agents.sessions ON DELETE CASCADE ON UPDATE CASCADE
);
CREATE INDEX passages_by_word ON agents.passages USING gin (words);

DO $$ BEGIN
    CREATE EXTENSION IF NOT EXISTS pg_trgm SCHEMA agents;
    EXECUTE format('CREATE INDEX passages_by_text ON agents.passages USING gin (text %s.gin_trgm_ops)',
        (SELECT extnamespace::regnamespace FROM pg_extension WHERE extname = 'pg_trgm'));
EXCEPTION WHEN insufficient_privilege OR undefined_file OR feature_not_supported THEN NULL;
END $$;

-- Each session of which another machine has a copy that goes further, or as far.
CREATE VIEW agents.copies AS
    SELECT own.machine, own.id, other.machine AS fuller_machine
    FROM (SELECT DISTINCT agent, session_id FROM agents.sessions WHERE is_shared) shared
    JOIN agents.sessions own USING (agent, session_id)
    JOIN agents.sessions other USING (agent, session_id)
    WHERE (other.updated_at, own.machine) > (own.updated_at, other.machine);

-- Each billed call once, with its session's facts.
CREATE VIEW agents.usage AS
    SELECT c.time, c.machine, c.agent, c.model, s.project, s.repository, s.git_branch, c.session, s.head_id,
        c.input, c.output, c.cache_read, c.cache_write, c.cost_usd, c.unpriced
    FROM agents.calls c JOIN agents.sessions s ON s.machine = c.machine AND s.id = c.session
    WHERE (c.machine, c.session) NOT IN (SELECT machine, id FROM agents.copies);

-- A member is whoever may connect to the database.
GRANT USAGE ON SCHEMA agents TO PUBLIC;
GRANT SELECT ON ALL TABLES IN SCHEMA agents TO PUBLIC;

DO $$
DECLARE
    name text;
    own text;
BEGIN
    FOREACH name IN ARRAY ARRAY['machines', 'projects', 'sessions', 'calls', 'turns', 'passages'] LOOP
        own := CASE name WHEN 'machines' THEN 'owner = current_user'
            ELSE 'machine IN (SELECT machine FROM agents.machines WHERE owner = current_user)' END;
        EXECUTE format('
            GRANT INSERT, UPDATE, DELETE ON agents.%1$I TO PUBLIC;
            ALTER TABLE agents.%1$I ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
            CREATE POLICY read_all ON agents.%1$I FOR SELECT USING (true);
            CREATE POLICY add_own ON agents.%1$I FOR INSERT WITH CHECK (%2$s);
            CREATE POLICY change_own ON agents.%1$I FOR UPDATE USING (%2$s);
            CREATE POLICY remove_own ON agents.%1$I FOR DELETE USING (%2$s)', name, own);
    END LOOP;
END $$;
