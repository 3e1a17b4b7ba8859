-- Everyone who can connect may read. Nobody but the owner may write, except through the functions below.
-- A function that refuses gives {"refused": why} and does not raise, so that the refusal stays in the audit trail.

CREATE TABLE signoff.members (
    name text PRIMARY KEY,  -- a database role
    role text NOT NULL CHECK (role IN ('viewer', 'engineer', 'oncall', 'admin'))
);

CREATE TABLE signoff.permissions (environment text, role text, action text, PRIMARY KEY (environment, role, action));

CREATE TABLE signoff.runs (
    id text PRIMARY KEY CHECK (id ~ '^[0-9a-f]{8}$'),
    repository text NOT NULL,
    environment text NOT NULL CHECK (environment IN ('dev', 'staging', 'prod')),
    task text NOT NULL,
    kind text NOT NULL,
    status text NOT NULL,
    reason text NOT NULL,
    verdict text,
    request text,                 -- the one that is pending
    needs text,                   -- its kind
    finished boolean NOT NULL,
    cost_usd float8,
    started_at float8 NOT NULL,
    updated_at timestamptz NOT NULL DEFAULT now(),
    shared_by text NOT NULL DEFAULT session_user,
    holder text,                  -- the person who has taken it
    runner text NOT NULL,         -- with `copy`: who may write to it
    copy text NOT NULL,
    fence int NOT NULL DEFAULT 1, -- raised at each hand-over
    version int NOT NULL DEFAULT 1,
    job bigint,                   -- while it is the workers' to carry on
    orders jsonb,                 -- what they are to answer
    takeovers int NOT NULL DEFAULT 0,
    record jsonb                  -- for statistics
);
CREATE INDEX ON signoff.runs (finished, updated_at DESC);

CREATE TABLE signoff.exports (
    run text PRIMARY KEY REFERENCES signoff.runs ON DELETE CASCADE,
    content bytea NOT NULL,
    published_at timestamptz NOT NULL DEFAULT now()
);
ALTER TABLE signoff.exports ALTER content SET STORAGE EXTERNAL;  -- it is compressed already

CREATE TABLE signoff.decisions (
    run text REFERENCES signoff.runs ON DELETE CASCADE,
    request text,
    needs text,                   -- the request's kind
    answer text NOT NULL,
    words text NOT NULL,
    who text NOT NULL DEFAULT session_user,
    at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (run, request)
);

CREATE TABLE signoff.audit (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    at timestamptz NOT NULL DEFAULT now(),
    who text NOT NULL DEFAULT session_user,
    run text,
    event text NOT NULL,
    detail text NOT NULL
);
CREATE INDEX ON signoff.audit (run);

CREATE FUNCTION signoff._keep() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN RAISE insufficient_privilege USING MESSAGE = 'the audit trail is append-only'; END $$;
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON signoff.audit EXECUTE FUNCTION signoff._keep();

CREATE FUNCTION signoff._changed() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    NEW.updated_at := clock_timestamp();
    PERFORM pg_notify('signoff', NEW.id);
    RETURN NEW;
END $$;
CREATE TRIGGER changed BEFORE INSERT OR UPDATE ON signoff.runs FOR EACH ROW EXECUTE FUNCTION signoff._changed();

-- A worker that has lost a run reports its job as done, but its successor holds that same job.
CREATE FUNCTION signoff._keep_job() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    RETURN CASE WHEN NOT EXISTS (SELECT FROM signoff.runs WHERE (id, job) = (encode(OLD.payload, 'escape'), OLD.id)) THEN OLD END;
END $$;
CREATE TRIGGER keep_job BEFORE DELETE ON signoff.pgqueuer FOR EACH ROW EXECUTE FUNCTION signoff._keep_job();

-- Helpers. Their names start with an underscore, and only the functions further down can call them.

CREATE FUNCTION signoff._role() RETURNS text LANGUAGE sql STABLE AS $$
    SELECT coalesce(
        (SELECT role FROM signoff.members WHERE name = session_user),
        CASE WHEN pg_has_role(session_user, current_user, 'MEMBER') OR NOT EXISTS (SELECT FROM signoff.members)
             THEN 'admin' ELSE 'viewer' END)
$$;

CREATE FUNCTION signoff._forbidden(place text, actions text[]) RETURNS text LANGUAGE sql STABLE AS $$
    SELECT format('%s (%s) lacks the permission `%s` in %s. %s', session_user, signoff._role(), wanted, place, coalesce(
        'That takes the role ' || (SELECT string_agg(role, ' or ' ORDER BY role DESC) FROM signoff.permissions
                                   WHERE (environment, action) = (place, wanted)) || '.', 'No role has it.'))
    FROM unnest(actions) wanted
    WHERE NOT EXISTS (SELECT FROM signoff.permissions WHERE (environment, role, action) = (place, signoff._role(), wanted))
    LIMIT 1
$$;

CREATE FUNCTION signoff._not_admin() RETURNS text LANGUAGE sql STABLE AS $$
    SELECT format('That takes an admin, and %s is %s.', session_user, signoff._role())
    WHERE signoff._role() <> 'admin' AND NOT pg_has_role(session_user, current_user, 'MEMBER')
$$;

CREATE FUNCTION signoff._held(r signoff.runs) RETURNS text LANGUAGE sql STABLE AS $$
    SELECT format('%s has taken run %s. To take it from them: signoff team assign %s %s', r.holder, r.id, r.id, session_user)
    WHERE r.holder <> session_user
$$;

CREATE FUNCTION signoff._moved_on(r signoff.runs, seen int) RETURNS text LANGUAGE sql STABLE AS $$
    SELECT format('Run %s has gone on with %s, and is now %s.', r.id, r.runner, r.status) WHERE r.fence <> seen
$$;

CREATE FUNCTION signoff._log(run text, event text, detail text) RETURNS void LANGUAGE sql AS $$
    INSERT INTO signoff.audit (run, event, detail) VALUES (run, event, left(detail, 2000))
$$;

CREATE FUNCTION signoff._refuse(run text, why text) RETURNS jsonb LANGUAGE sql AS $$
    SELECT signoff._log(run, 'refused', why);
    SELECT jsonb_build_object('refused', why)
$$;

CREATE FUNCTION signoff._enqueue(run text, repository text) RETURNS bigint LANGUAGE sql AS $$
    INSERT INTO signoff.pgqueuer (priority, status, entrypoint, payload)
    VALUES (0, 'queued', repository, convert_to(run, 'UTF8')) RETURNING id
$$;

-- Gives the run to this copy, or with `orders` to the workers.
CREATE FUNCTION signoff._hand_over(r signoff.runs, to_copy text, new_orders jsonb) RETURNS int LANGUAGE sql AS $$
    UPDATE signoff.runs SET
        runner = session_user, copy = CASE WHEN new_orders IS NULL THEN to_copy ELSE '' END,
        fence = fence + ((runner, copy) <> (session_user::text, to_copy) OR new_orders IS NOT NULL)::int,
        status = CASE WHEN new_orders IS NULL THEN 'running' ELSE 'queued' END,
        job = CASE WHEN new_orders IS NOT NULL THEN signoff._enqueue(id, repository) END,
        orders = new_orders, takeovers = 0, request = NULL, needs = NULL, reason = ''
    WHERE id = r.id RETURNING fence
$$;

-- No worker can carry the run on. An answer that its export does not hold is void, and that request is open again.
CREATE FUNCTION signoff._abandon(r signoff.runs, why text) RETURNS void LANGUAGE sql AS $$
    WITH void AS (
        DELETE FROM signoff.decisions WHERE (run, request) = (r.id, r.orders ->> 'request')
        AND at > (SELECT published_at FROM signoff.exports WHERE run = r.id) RETURNING request, needs)
    UPDATE signoff.runs SET status = 'error', reason = why, (request, needs) = (SELECT request, needs FROM void),
        job = NULL, orders = NULL, copy = '', fence = fence + 1, version = version + 1
    WHERE id = r.id
$$;

-- What clients call.

CREATE FUNCTION signoff.whoami() RETURNS jsonb LANGUAGE sql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
    SELECT jsonb_build_object('name', session_user, 'role', signoff._role())
$$;

-- Asked before a run starts, so that it does not do what could never be published.
CREATE FUNCTION signoff.permit(place text, actions text[]) RETURNS jsonb
LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
    SELECT CASE WHEN why IS NULL THEN '{}' ELSE signoff._refuse(NULL, why) END FROM signoff._forbidden(place, actions) why
$$;

CREATE FUNCTION signoff.publish(facts jsonb, export bytea, from_copy text, seen int, queues boolean) RETURNS jsonb
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    n signoff.runs := jsonb_populate_record(NULL::signoff.runs, facts);
    r signoff.runs;
    why text;
    is_accepted boolean := n.status IN ('verified_success', 'accepted_unverified', 'no_change_required');
BEGIN
    PERFORM pg_advisory_xact_lock(hashtext('signoff ' || n.id));
    SELECT * INTO r FROM signoff.runs WHERE id = n.id FOR UPDATE;
    IF r.id IS NULL AND seen > 0 THEN
        RETURN signoff._refuse(n.id, format('Run %s was removed from the team''s database.', n.id));
    ELSIF r.id IS NULL THEN
        why := signoff._forbidden(n.environment, '{resume}');
    ELSIF (r.runner, r.copy, r.fence) <> (session_user::text, from_copy, greatest(seen, 1)) THEN
        why := format('Run %s has gone on with %s, so this copy can no longer write to it.', r.id, r.runner);
    ELSIF r.request IS DISTINCT FROM n.request AND r.request IS NOT NULL THEN
        why := format('Request %s of run %s has no answer in the team''s database.', r.request, r.id);
    END IF;
    IF why IS NULL AND is_accepted AND r.status IS DISTINCT FROM n.status THEN
        why := signoff._forbidden(coalesce(r.environment, n.environment),
            ARRAY[CASE n.status WHEN 'accepted_unverified' THEN 'accept_unverified' ELSE 'accept' END]);
    END IF;
    IF why IS NOT NULL THEN RETURN signoff._refuse(n.id, why); END IF;
    IF EXISTS (SELECT FROM signoff.decisions WHERE (run, request) = (n.id, n.request)) THEN  -- it crossed with the answer
        SELECT 'running', NULL, NULL INTO n.status, n.request, n.needs;
    END IF;
    IF r.id IS NULL THEN
        INSERT INTO signoff.runs (id, repository, environment, task, kind, status, reason, finished, started_at, runner, copy, version)
        VALUES (n.id, n.repository, n.environment, n.task, n.kind, n.status, '', false, n.started_at, session_user, from_copy, 0);
        PERFORM signoff._log(n.id, CASE WHEN queues THEN 'queued' ELSE 'shared' END, n.repository || ' in ' || n.environment);
    END IF;
    IF n.finished AND r.finished IS NOT TRUE THEN PERFORM signoff._log(n.id, 'ended', n.status);
    ELSIF n.status <> 'running' AND NOT queues AND (n.status, n.request) IS DISTINCT FROM (r.status, r.request) THEN
        PERFORM signoff._log(n.id, 'waiting', concat_ws(' ', n.status, n.request));
    END IF;
    UPDATE signoff.runs SET
        (kind, status, reason, verdict, request, needs, finished, cost_usd, record) =
        (n.kind, n.status, n.reason, n.verdict, n.request, n.needs, n.finished, n.cost_usd, n.record),
        version = version + 1, job = CASE WHEN n.status = 'running' THEN job END
    WHERE id = n.id RETURNING * INTO n;
    INSERT INTO signoff.exports VALUES (n.id, export) ON CONFLICT (run) DO UPDATE SET content = excluded.content, published_at = now();
    IF queues THEN PERFORM signoff._hand_over(n, '', '{}'); END IF;
    RETURN jsonb_build_object('fence', n.fence, 'version', n.version, 'has_ended', n.finished AND r.finished IS NOT TRUE);
END $$;

-- `actions` is what the client says that the answer needs. The least that it can need is worked out here.
CREATE FUNCTION signoff.decide(
    run_id text, request_id text, given text, said text, actions text[], from_copy text, seen int, new_orders jsonb
) RETURNS jsonb LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE r signoff.runs; d signoff.decisions; why text; is_ours boolean;
BEGIN
    SELECT * INTO r FROM signoff.runs WHERE id = run_id FOR UPDATE;
    IF NOT FOUND AND seen > 0 AND given <> 'reject' THEN
        RETURN signoff._refuse(run_id, format(
            'Run %s ended elsewhere, and was removed from the team''s database. Reject this copy to close it.', run_id));
    END IF;
    IF NOT FOUND THEN RETURN '{"is_unknown": true}'; END IF;
    is_ours := (r.runner, r.copy) = (session_user::text, from_copy);
    SELECT * INTO d FROM signoff.decisions WHERE (run, request) = (run_id, request_id);
    IF FOUND AND is_ours AND d.answer = given AND new_orders IS NULL THEN  -- a reply was lost, or a worker has its orders
        RETURN jsonb_build_object('fence', r.fence, 'who', d.who, 'role', '');
    ELSIF FOUND THEN
        RETURN signoff._refuse(run_id, format('Request %s was already %s by %s.', request_id, d.words, d.who));
    END IF;
    actions := actions || CASE
        WHEN given = 'reject' THEN 'reject'
        WHEN given = 'retry' OR r.needs IS NULL OR r.needs IN ('plan', 'step', 'targets') THEN 'resume'
        WHEN r.needs IN ('command', 'grant') THEN r.needs
        WHEN r.needs = 'write' OR given = 'revise' THEN 'edit'
        WHEN given = 'edit' OR r.verdict = 'verified' THEN 'accept'
        ELSE 'accept_unverified' END;
    why := coalesce(signoff._moved_on(r, greatest(seen, 1)), signoff._held(r), signoff._forbidden(r.environment, actions));
    IF why IS NULL AND r.request IS DISTINCT FROM request_id AND NOT (is_ours AND r.request IS NULL) THEN
        why := format('Run %s is not waiting on request %s. It is %s.', run_id, request_id, r.status);
    END IF;
    IF why IS NOT NULL THEN RETURN signoff._refuse(run_id, why); END IF;
    INSERT INTO signoff.decisions (run, request, needs, answer, words) VALUES (run_id, request_id, r.needs, given, said);
    PERFORM signoff._log(run_id, 'decided', format('%s %s (%s)', request_id, said, array_to_string(ARRAY(SELECT DISTINCT unnest(actions) ORDER BY 1), ', ')));
    RETURN jsonb_build_object('fence', signoff._hand_over(r, from_copy, new_orders), 'who', session_user, 'role', signoff._role());
END $$;

-- For a run that has stopped with no request.
CREATE FUNCTION signoff.resume(run_id text, from_copy text, seen int, new_orders jsonb) RETURNS jsonb
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE r signoff.runs; why text;
BEGIN
    SELECT * INTO r FROM signoff.runs WHERE id = run_id FOR UPDATE;
    IF NOT FOUND THEN RETURN '{"is_unknown": true}'; END IF;
    IF (r.runner, r.copy) = (session_user::text, from_copy) AND r.status = 'running' AND new_orders IS NULL THEN
        RETURN jsonb_build_object('fence', r.fence);
    END IF;
    why := coalesce(signoff._moved_on(r, greatest(seen, 1)), signoff._held(r), signoff._forbidden(r.environment, '{resume}'));
    IF why IS NULL AND (r.finished OR r.request IS NOT NULL OR r.status = 'queued' OR (r.status = 'running' AND r.copy <> from_copy)) THEN
        why := format('Run %s is %s, with %s. If that machine is gone: signoff team reopen %s', run_id, r.status, r.runner, run_id);
    END IF;
    IF why IS NOT NULL THEN RETURN signoff._refuse(run_id, why); END IF;
    PERFORM signoff._log(run_id, 'resumed', CASE WHEN new_orders IS NULL THEN 'here' ELSE 'on a worker' END);
    RETURN jsonb_build_object('fence', signoff._hand_over(r, from_copy, new_orders));
END $$;

-- Takes a run away from a machine that is gone, or out of the queue. It is back where it was last published.
CREATE FUNCTION signoff.reopen(run_id text, pending text, pending_kind text, as_status text, seen_version int) RETURNS jsonb
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE r signoff.runs; why text;
BEGIN
    SELECT * INTO STRICT r FROM signoff.runs WHERE id = run_id FOR UPDATE;
    why := coalesce(signoff._held(r), signoff._forbidden(r.environment, '{resume}'));
    IF r.status NOT IN ('running', 'queued') OR r.version <> seen_version THEN
        why := format('Run %s is %s, and was heard from at %s, so it was left as it is.', run_id, r.status, r.updated_at::timestamptz(0));
    END IF;
    IF why IS NOT NULL THEN RETURN signoff._refuse(run_id, why); END IF;
    DELETE FROM signoff.decisions WHERE run = run_id AND (request = pending OR at > (
        SELECT published_at FROM signoff.exports WHERE run = run_id));
    UPDATE signoff.runs SET status = as_status, request = pending, needs = pending_kind, runner = session_user, copy = '',
        fence = fence + 1, version = version + 1, job = NULL, orders = NULL, reason = format('Reopened by %s.', session_user)
    WHERE id = run_id;
    PERFORM signoff._log(run_id, 'reopened', format('it was %s, with %s', r.status, r.runner));
    RETURN '{}';
END $$;

-- `to_whom` is NULL to release it. Only with `takes_over` can it be taken from someone else.
CREATE FUNCTION signoff.assign(run_id text, to_whom text, takes_over boolean) RETURNS jsonb
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE r signoff.runs; why text;
BEGIN
    SELECT * INTO STRICT r FROM signoff.runs WHERE id = run_id FOR UPDATE;
    why := coalesce(signoff._forbidden(r.environment, '{resume}'), CASE
        WHEN r.finished THEN format('Run %s has ended as %s.', run_id, r.status)
        WHEN to_whom NOT IN (SELECT rolname FROM pg_roles) THEN format('The database has no role `%s`.', to_whom)
        WHEN NOT takes_over THEN signoff._held(r) END);
    IF why IS NOT NULL THEN RETURN signoff._refuse(run_id, why); END IF;
    IF r.holder IS NOT DISTINCT FROM to_whom THEN RETURN '{"is_new": false}'; END IF;
    UPDATE signoff.runs SET holder = to_whom WHERE id = run_id;
    PERFORM signoff._log(run_id, CASE WHEN to_whom IS NULL THEN 'released' WHEN to_whom = session_user THEN 'taken' ELSE 'assigned' END,
        format('from %s to %s', coalesce(r.holder, 'nobody'), coalesce(to_whom, 'nobody')));
    RETURN '{"is_new": true}';
END $$;

-- Moving a run to where the rules are looser would get round them, so that takes an admin.
CREATE FUNCTION signoff.set_environment(run_id text, place text) RETURNS jsonb
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE r signoff.runs; why text; places text[] := '{dev,staging,prod}';
BEGIN
    SELECT * INTO STRICT r FROM signoff.runs WHERE id = run_id FOR UPDATE;
    IF r.environment = place THEN RETURN '{}'; END IF;
    why := CASE WHEN array_position(places, place) < array_position(places, r.environment) THEN signoff._not_admin()
                ELSE signoff._forbidden(r.environment, '{resume}') END;
    IF why IS NOT NULL THEN
        RETURN signoff._refuse(run_id, format('Run %s was not moved from %s to %s. %s', run_id, r.environment, place, why));
    END IF;
    UPDATE signoff.runs SET environment = place, version = version + 1 WHERE id = run_id;
    PERFORM signoff._log(run_id, 'environment', format('from %s to %s', r.environment, place));
    RETURN '{}';
END $$;

-- For what a machine's own rules refused before the database was asked.
CREATE FUNCTION signoff.note_refusal(run_id text, why text) RETURNS jsonb
LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
    SELECT signoff._log(run_id, 'refused', why);
    SELECT '{}'::jsonb
$$;

-- A worker that has a job from the queue makes the run its own. Whoever had it before can then no longer write.
CREATE FUNCTION signoff.claim(run_id text, job_id bigint, to_copy text) RETURNS jsonb
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE r signoff.runs; why text;
BEGIN
    SELECT * INTO r FROM signoff.runs WHERE id = run_id AND job = job_id FOR UPDATE;
    IF NOT FOUND THEN RETURN '{"is_done": true}'; END IF;
    IF (r.runner, r.copy) = (session_user::text, to_copy) THEN RETURN jsonb_build_object('fence', r.fence, 'orders', r.orders); END IF;
    why := signoff._forbidden(r.environment, '{resume}');
    IF why IS NULL AND r.takeovers >= 10 THEN why := 'Ten workers have died or lost it.'; END IF;
    IF why IS NOT NULL THEN
        PERFORM signoff._abandon(r, why);
        RETURN signoff._refuse(run_id, why);
    END IF;
    PERFORM signoff._log(run_id, CASE r.status WHEN 'queued' THEN 'started' ELSE 'taken over' END, 'by a worker');
    UPDATE signoff.runs SET runner = session_user, copy = to_copy, fence = fence + 1, status = 'running',
        takeovers = takeovers + (status <> 'queued')::int
    WHERE id = run_id RETURNING * INTO r;
    RETURN jsonb_build_object('fence', r.fence, 'orders', r.orders);
END $$;

-- A worker could not carry the run on. This does nothing if the run is no longer that worker's.
CREATE FUNCTION signoff.give_up(run_id text, from_copy text, why text) RETURNS jsonb
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE r signoff.runs;
BEGIN
    SELECT * INTO r FROM signoff.runs WHERE (id, runner, copy) = (run_id, session_user::text, from_copy) AND job IS NOT NULL FOR UPDATE;
    IF FOUND THEN
        PERFORM signoff._abandon(r, why);
        PERFORM signoff._log(run_id, 'waiting', 'error: ' || why);
    END IF;
    RETURN '{}';
END $$;

CREATE FUNCTION signoff.set_role(member text, new_role text) RETURNS jsonb
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE why text := coalesce(signoff._not_admin(), CASE WHEN member NOT IN (SELECT rolname FROM pg_roles)
    THEN format('The database has no role `%s`. Make it first: CREATE ROLE %I LOGIN;', member, member) END);
BEGIN
    IF why IS NOT NULL THEN RETURN signoff._refuse(NULL, why); END IF;
    INSERT INTO signoff.members VALUES (member, new_role) ON CONFLICT (name) DO UPDATE SET role = new_role;
    PERFORM signoff._log(NULL, 'role', format('%s is %s', member, new_role));
    RETURN '{}';
END $$;

CREATE FUNCTION signoff.remove_old(days float8) RETURNS jsonb
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE removed int;
BEGIN
    IF signoff._not_admin() IS NOT NULL THEN RETURN signoff._refuse(NULL, signoff._not_admin()); END IF;
    DELETE FROM signoff.runs WHERE finished AND updated_at < now() - days * interval '1 day';
    GET DIAGNOSTICS removed = ROW_COUNT;
    DELETE FROM signoff.pgqueuer_log WHERE created < now() - days * interval '1 day';
    PERFORM signoff._log(NULL, 'removed', format('%s finished runs older than %s days', removed, days));
    RETURN jsonb_build_object('removed', removed);
END $$;

GRANT USAGE ON SCHEMA signoff TO PUBLIC;
GRANT SELECT ON ALL TABLES IN SCHEMA signoff TO PUBLIC;
GRANT UPDATE, DELETE ON signoff.pgqueuer TO PUBLIC;
GRANT INSERT ON signoff.pgqueuer_log TO PUBLIC;
ALTER TABLE signoff.pgqueuer ENABLE ROW LEVEL SECURITY;
CREATE POLICY workers ON signoff.pgqueuer USING ((SELECT signoff.whoami() ->> 'role') <> 'viewer');
ALTER TABLE signoff.pgqueuer_log ENABLE ROW LEVEL SECURITY;
CREATE POLICY workers ON signoff.pgqueuer_log USING ((SELECT signoff.whoami() ->> 'role') <> 'viewer');
DO $$
DECLARE helper regprocedure;
BEGIN
    FOR helper IN SELECT oid FROM pg_proc WHERE pronamespace = 'signoff'::regnamespace AND proname LIKE '\_%' LOOP
        EXECUTE format('REVOKE ALL ON FUNCTION %s FROM PUBLIC', helper);
    END LOOP;
END $$;
