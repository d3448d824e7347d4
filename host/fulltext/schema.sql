-- One agent's sessions under one set of data roots. It outlasts a change of adapter.
CREATE TABLE shelves (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL UNIQUE,
    -- It has every change up to this place in the main index's log, if that is known.
    bookmark BLOB,
    written_at INTEGER NOT NULL
);

CREATE TABLE sessions (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    shelf INTEGER NOT NULL,
    session TEXT NOT NULL,
    -- Changes with all that its transcript rests on.
    edition INTEGER NOT NULL,
    -- Why some or all of its text is missing.
    problem TEXT,
    -- Only its end was read last time.
    is_spliced INTEGER NOT NULL
);
CREATE UNIQUE INDEX sessions_by_id ON sessions (shelf, session);
CREATE INDEX doubtful ON sessions (shelf) WHERE problem IS NOT NULL OR is_spliced;

-- A session's list of stretches, and how far its file had grown.
CREATE TABLE outlines (id INTEGER PRIMARY KEY, outline BLOB NOT NULL);

-- The passages of a stretch but for tool output, compressed. `id` is its session's, and then 16 bits for its place.
CREATE TABLE stretches (id INTEGER PRIMARY KEY, passages BLOB NOT NULL);

-- Each word of a stretch once, as `word#W` where W is its weight, bare if only tool output has it, and with a weight of 0
-- if only `search` may find it. A question so reads one row for each stretch, and not one for each occurrence.
CREATE VIRTUAL TABLE words USING fts5 (terms, content = '', contentless_delete = 1, detail = none, tokenize = "ascii tokenchars '#'");
CREATE VIRTUAL TABLE postings USING fts5vocab (words, instance);
-- Few and large segments: a first build has nothing to merge.
INSERT INTO words (words, rank) VALUES ('hashsize', 67108864), ('automerge', 16), ('crisismerge', 32);

-- Every word that there has been, once, between newlines. It is scanned for parts and forms of words.
CREATE TABLE vocabulary (words TEXT NOT NULL);

-- A renamed file has a row under each name.
CREATE TABLE edits (stretch INTEGER NOT NULL, place INTEGER NOT NULL, name TEXT NOT NULL, edit BLOB NOT NULL);
CREATE INDEX edits_by_stretch ON edits (stretch);
CREATE INDEX edits_by_name ON edits (name);
