-- People who buy.
CREATE TABLE shop.users (
  id SERIAL PRIMARY KEY,
  team_id INT REFERENCES teams(id)
);
CREATE VIEW active AS SELECT u.id, lower(name) FROM users u;
CREATE INDEX users_team ON users (team_id);
CREATE FUNCTION total(a int) RETURNS int AS $$ SELECT 1 $$ LANGUAGE sql;
CREATE TYPE mood AS ENUM ('a');
CREATE TRIGGER audit AFTER INSERT ON users FOR EACH ROW EXECUTE FUNCTION total();
CREATE SEQUENCE ids;
CREATE OR REPLACE PROCEDURE [dbo].[purge]() BEGIN
  IF 1 THEN DELETE FROM users; END IF;
  CALL total(1);
END;
