CREATE TABLE meta (name bytea PRIMARY KEY, value bytea NOT NULL);
CREATE TABLE heads (lane bigint PRIMARY KEY, head bytea NOT NULL) WITH (fillfactor = 50);
CREATE TABLE scopes (scope bigint PRIMARY KEY, wrapped bytea NOT NULL);
CREATE TABLE entries (id bigint PRIMARY KEY, scope bigint NOT NULL,
    leaf bytea NOT NULL, ops bytea NOT NULL, body bytea NOT NULL);
CREATE INDEX ON entries (scope, id);
CREATE TABLE blobs (scope bigint, name bytea, body bytea NOT NULL, PRIMARY KEY (scope, name));
ALTER TABLE entries ALTER body SET STORAGE EXTERNAL;
ALTER TABLE blobs ALTER body SET STORAGE EXTERNAL;
CREATE TABLE tags (pair bytea PRIMARY KEY);
CREATE TABLE unplaced (start bigint PRIMARY KEY, length bigint NOT NULL);
CREATE TABLE spans (place bigint PRIMARY KEY, start bigint NOT NULL UNIQUE, length bigint NOT NULL);
CREATE TABLE nodes (id bigint PRIMARY KEY, hash bytea NOT NULL);
-- Being volatile, it sees what was committed while the statement that calls it waited for its locks.
CREATE FUNCTION system_head() RETURNS bytea VOLATILE LANGUAGE plpgsql
    AS $$ BEGIN RETURN (SELECT head FROM heads WHERE lane = 0); END $$;
