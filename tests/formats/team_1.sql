-- A team's database at version 1, with one run that waits for acceptance, as pg_dump wrote it.
SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
CREATE SCHEMA signoff;
CREATE TYPE signoff.pgqueuer_status AS ENUM (
    'queued',
    'picked',
    'successful',
    'exception',
    'canceled',
    'deleted',
    'failed'
);
CREATE FUNCTION signoff._changed() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    NEW.updated_at := clock_timestamp();
    PERFORM pg_notify('signoff', NEW.id);
    RETURN NEW;
END $$;
CREATE FUNCTION signoff._enqueue(run text, repository text) RETURNS bigint
    LANGUAGE sql
    AS $$
    INSERT INTO signoff.pgqueuer (priority, status, entrypoint, payload)
    VALUES (0, 'queued', repository, convert_to(run, 'UTF8')) RETURNING id
$$;
CREATE FUNCTION signoff._forbidden(place text, actions text[]) RETURNS text
    LANGUAGE sql STABLE
    AS $$
    SELECT format('%s (%s) lacks the permission `%s` in %s. %s', session_user, signoff._role(), wanted, place, coalesce(
        'That takes the role ' || (SELECT string_agg(role, ' or ' ORDER BY role DESC) FROM signoff.permissions
                                   WHERE (environment, action) = (place, wanted)) || '.', 'No role has it.'))
    FROM unnest(actions) wanted
    WHERE NOT EXISTS (SELECT FROM signoff.permissions WHERE (environment, role, action) = (place, signoff._role(), wanted))
    LIMIT 1
$$;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE signoff.runs (
    id text NOT NULL,
    repository text NOT NULL,
    environment text NOT NULL,
    task text NOT NULL,
    kind text NOT NULL,
    status text NOT NULL,
    reason text NOT NULL,
    verdict text,
    request text,
    needs text,
    finished boolean NOT NULL,
    cost_usd double precision,
    started_at double precision NOT NULL,
    updated_at timestamp with time zone DEFAULT now() NOT NULL,
    shared_by text DEFAULT SESSION_USER NOT NULL,
    holder text,
    runner text NOT NULL,
    copy text NOT NULL,
    fence integer DEFAULT 1 NOT NULL,
    version integer DEFAULT 1 NOT NULL,
    job bigint,
    orders jsonb,
    takeovers integer DEFAULT 0 NOT NULL,
    record jsonb,
    CONSTRAINT runs_environment_check CHECK ((environment = ANY (ARRAY['dev'::text, 'staging'::text, 'prod'::text]))),
    CONSTRAINT runs_id_check CHECK ((id ~ '^[0-9a-f]{8}$'::text))
);
CREATE FUNCTION signoff._hand_over(r signoff.runs, to_copy text, new_orders jsonb) RETURNS integer
    LANGUAGE sql
    AS $$
    UPDATE signoff.runs SET
        runner = session_user, copy = CASE WHEN new_orders IS NULL THEN to_copy ELSE '' END,
        fence = fence + ((runner, copy) <> (session_user::text, to_copy) OR new_orders IS NOT NULL)::int,
        status = CASE WHEN new_orders IS NULL THEN 'running' ELSE 'queued' END,
        job = CASE WHEN new_orders IS NOT NULL THEN signoff._enqueue(id, repository) END,
        orders = new_orders, takeovers = 0, request = NULL, needs = NULL, reason = ''
    WHERE id = r.id RETURNING fence
$$;
CREATE FUNCTION signoff._held(r signoff.runs) RETURNS text
    LANGUAGE sql STABLE
    AS $$
    SELECT format('%s has taken run %s. To take it from them: signoff team assign %s %s', r.holder, r.id, r.id, session_user)
    WHERE r.holder <> session_user
$$;
CREATE FUNCTION signoff._keep() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN RAISE insufficient_privilege USING MESSAGE = 'the audit trail is append-only'; END $$;
CREATE FUNCTION signoff._log(run text, event text, detail text) RETURNS void
    LANGUAGE sql
    AS $$
    INSERT INTO signoff.audit (run, event, detail) VALUES (run, event, left(detail, 2000))
$$;
CREATE FUNCTION signoff._moved_on(r signoff.runs, seen integer) RETURNS text
    LANGUAGE sql STABLE
    AS $$
    SELECT format('Run %s has gone on with %s, and is now %s.', r.id, r.runner, r.status) WHERE r.fence <> seen
$$;
CREATE FUNCTION signoff._not_admin() RETURNS text
    LANGUAGE sql STABLE
    AS $$
    SELECT format('That takes an admin, and %s is %s.', session_user, signoff._role())
    WHERE signoff._role() <> 'admin' AND NOT pg_has_role(session_user, current_user, 'MEMBER')
$$;
CREATE FUNCTION signoff._refuse(run text, why text) RETURNS jsonb
    LANGUAGE sql
    AS $$
    SELECT signoff._log(run, 'refused', why);
    SELECT jsonb_build_object('refused', why)
$$;
CREATE FUNCTION signoff._role() RETURNS text
    LANGUAGE sql STABLE
    AS $$
    SELECT coalesce(
        (SELECT role FROM signoff.members WHERE name = session_user),
        CASE WHEN pg_has_role(session_user, current_user, 'MEMBER') OR NOT EXISTS (SELECT FROM signoff.members)
             THEN 'admin' ELSE 'viewer' END)
$$;
CREATE FUNCTION signoff.assign(run_id text, to_whom text, takes_over boolean) RETURNS jsonb
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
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
CREATE FUNCTION signoff.claim(run_id text, job_id bigint, to_copy text) RETURNS jsonb
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
DECLARE r signoff.runs; why text;
BEGIN
    SELECT * INTO r FROM signoff.runs WHERE id = run_id AND job = job_id FOR UPDATE;
    IF NOT FOUND THEN RETURN '{"is_done": true}'; END IF;
    IF (r.runner, r.copy) = (session_user::text, to_copy) THEN RETURN jsonb_build_object('fence', r.fence, 'orders', r.orders); END IF;
    why := signoff._forbidden(r.environment, '{resume}');
    IF why IS NULL AND r.takeovers >= 10 THEN why := 'Ten workers have died or lost it.'; END IF;
    IF why IS NOT NULL THEN
        UPDATE signoff.runs SET status = 'error', reason = why, job = NULL, copy = '', fence = fence + 1 WHERE id = run_id;
        DELETE FROM signoff.decisions WHERE (run, request) = (run_id, r.orders ->> 'request');
        RETURN signoff._refuse(run_id, why);
    END IF;
    PERFORM signoff._log(run_id, CASE r.status WHEN 'queued' THEN 'started' ELSE 'taken over' END, 'by a worker');
    UPDATE signoff.runs SET runner = session_user, copy = to_copy, fence = fence + 1, status = 'running',
        takeovers = takeovers + (status <> 'queued')::int
    WHERE id = run_id RETURNING * INTO r;
    RETURN jsonb_build_object('fence', r.fence, 'orders', r.orders);
END $$;
CREATE FUNCTION signoff.decide(run_id text, request_id text, given text, said text, actions text[], from_copy text, seen integer, new_orders jsonb) RETURNS jsonb
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
DECLARE r signoff.runs; d signoff.decisions; why text; is_ours boolean;
BEGIN
    SELECT * INTO r FROM signoff.runs WHERE id = run_id FOR UPDATE;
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
    INSERT INTO signoff.decisions (run, request, answer, words) VALUES (run_id, request_id, given, said);
    PERFORM signoff._log(run_id, 'decided', format('%s %s (%s)', request_id, said, array_to_string(ARRAY(SELECT DISTINCT unnest(actions) ORDER BY 1), ', ')));
    RETURN jsonb_build_object('fence', signoff._hand_over(r, from_copy, new_orders), 'who', session_user, 'role', signoff._role());
END $$;
CREATE FUNCTION signoff.fn_pgqueuer_changed() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
DECLARE
    to_emit BOOLEAN := false;  -- Flag to decide whether to emit a notification
BEGIN
    -- Check operation type and set the emit flag accordingly
    IF TG_OP = 'UPDATE' AND OLD IS DISTINCT FROM NEW THEN
        to_emit := true;
    ELSIF TG_OP = 'DELETE' THEN
        to_emit := true;
    ELSIF TG_OP = 'INSERT' THEN
        to_emit := true;
    ELSIF TG_OP = 'TRUNCATE' THEN
        to_emit := true;
    END IF;
    -- Perform notification if the emit flag is set
    IF to_emit THEN
        PERFORM pg_notify(
            'ch_pgqueuer',
            json_build_object(
                'channel', 'ch_pgqueuer',
                'operation', lower(TG_OP),
                'sent_at', NOW(),
                'table', TG_TABLE_NAME,
                'type', 'table_changed_event'
            )::text
        );
    END IF;
    -- Return appropriate value based on the operation
    IF TG_OP IN ('INSERT', 'UPDATE') THEN
        RETURN NEW;
    ELSIF TG_OP = 'DELETE' THEN
        RETURN OLD;
    ELSE
        RETURN NULL; -- For TRUNCATE and other non-row-specific contexts
    END IF;
END;
$$;
CREATE FUNCTION signoff.give_up(run_id text, from_copy text, why text) RETURNS jsonb
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
DECLARE r signoff.runs;
BEGIN
    UPDATE signoff.runs SET status = 'error', reason = why, job = NULL, copy = '', fence = fence + 1
    WHERE (id, runner, copy) = (run_id, session_user::text, from_copy) RETURNING * INTO r;
    IF FOUND THEN
        DELETE FROM signoff.decisions WHERE (run, request) = (run_id, r.orders ->> 'request');
        PERFORM signoff._log(run_id, 'waiting', 'error: ' || why);
    END IF;
    RETURN '{}';
END $$;
CREATE FUNCTION signoff.note_refusal(run_id text, why text) RETURNS jsonb
    LANGUAGE sql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
    SELECT signoff._log(run_id, 'refused', why);
    SELECT '{}'::jsonb
$$;
CREATE FUNCTION signoff.publish(facts jsonb, export bytea, from_copy text, seen integer, queues boolean) RETURNS jsonb
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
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
CREATE FUNCTION signoff.remove_old(days double precision) RETURNS jsonb
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
DECLARE removed int;
BEGIN
    IF signoff._not_admin() IS NOT NULL THEN RETURN signoff._refuse(NULL, signoff._not_admin()); END IF;
    DELETE FROM signoff.runs WHERE finished AND updated_at < now() - days * interval '1 day';
    GET DIAGNOSTICS removed = ROW_COUNT;
    DELETE FROM signoff.pgqueuer_log WHERE created < now() - days * interval '1 day';
    PERFORM signoff._log(NULL, 'removed', format('%s finished runs older than %s days', removed, days));
    RETURN jsonb_build_object('removed', removed);
END $$;
CREATE FUNCTION signoff.reopen(run_id text, pending text, pending_kind text, as_status text, seen_version integer) RETURNS jsonb
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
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
CREATE FUNCTION signoff.resume(run_id text, from_copy text, seen integer, new_orders jsonb) RETURNS jsonb
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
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
CREATE FUNCTION signoff.set_environment(run_id text, place text) RETURNS jsonb
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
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
CREATE FUNCTION signoff.set_role(member text, new_role text) RETURNS jsonb
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
DECLARE why text := coalesce(signoff._not_admin(), CASE WHEN member NOT IN (SELECT rolname FROM pg_roles)
    THEN format('The database has no role `%s`. Make it first: CREATE ROLE %I LOGIN;', member, member) END);
BEGIN
    IF why IS NOT NULL THEN RETURN signoff._refuse(NULL, why); END IF;
    INSERT INTO signoff.members VALUES (member, new_role) ON CONFLICT (name) DO UPDATE SET role = new_role;
    PERFORM signoff._log(NULL, 'role', format('%s is %s', member, new_role));
    RETURN '{}';
END $$;
CREATE FUNCTION signoff.whoami() RETURNS jsonb
    LANGUAGE sql STABLE SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
    SELECT jsonb_build_object('name', session_user, 'role', signoff._role())
$$;
CREATE TABLE signoff.audit (
    id bigint NOT NULL,
    at timestamp with time zone DEFAULT now() NOT NULL,
    who text DEFAULT SESSION_USER NOT NULL,
    run text,
    event text NOT NULL,
    detail text NOT NULL
);
ALTER TABLE signoff.audit ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME signoff.audit_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE signoff.decisions (
    run text NOT NULL,
    request text NOT NULL,
    answer text NOT NULL,
    words text NOT NULL,
    who text DEFAULT SESSION_USER NOT NULL,
    at timestamp with time zone DEFAULT now() NOT NULL
);
CREATE TABLE signoff.exports (
    run text NOT NULL,
    content bytea NOT NULL,
    published_at timestamp with time zone DEFAULT now() NOT NULL
);
ALTER TABLE ONLY signoff.exports ALTER COLUMN content SET STORAGE EXTERNAL;
CREATE TABLE signoff.members (
    name text NOT NULL,
    role text NOT NULL,
    CONSTRAINT members_role_check CHECK ((role = ANY (ARRAY['viewer'::text, 'engineer'::text, 'oncall'::text, 'admin'::text])))
);
CREATE TABLE signoff.permissions (
    environment text NOT NULL,
    role text NOT NULL,
    action text NOT NULL
);
CREATE TABLE signoff.pgqueuer (
    id bigint NOT NULL,
    priority integer NOT NULL,
    queue_manager_id uuid,
    created timestamp with time zone DEFAULT now() NOT NULL,
    updated timestamp with time zone DEFAULT now() NOT NULL,
    heartbeat timestamp with time zone DEFAULT now() NOT NULL,
    execute_after timestamp with time zone DEFAULT now() NOT NULL,
    status signoff.pgqueuer_status NOT NULL,
    entrypoint text NOT NULL,
    dedupe_key text,
    payload bytea,
    headers jsonb,
    attempts integer DEFAULT 0 NOT NULL,
    slot bigint
);
CREATE SEQUENCE signoff.pgqueuer_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE signoff.pgqueuer_id_seq OWNED BY signoff.pgqueuer.id;
CREATE TABLE signoff.pgqueuer_log (
    id bigint NOT NULL,
    created timestamp with time zone DEFAULT now() NOT NULL,
    job_id bigint NOT NULL,
    status signoff.pgqueuer_status NOT NULL,
    priority integer NOT NULL,
    entrypoint text NOT NULL,
    traceback jsonb,
    aggregated boolean DEFAULT false
);
ALTER TABLE signoff.pgqueuer_log ALTER COLUMN id ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME signoff.pgqueuer_log_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE signoff.pgqueuer_schedules (
    id bigint NOT NULL,
    expression text NOT NULL,
    entrypoint text NOT NULL,
    heartbeat timestamp with time zone DEFAULT now() NOT NULL,
    created timestamp with time zone DEFAULT now() NOT NULL,
    updated timestamp with time zone DEFAULT now() NOT NULL,
    next_run timestamp with time zone DEFAULT now() NOT NULL,
    last_run timestamp with time zone,
    status signoff.pgqueuer_status DEFAULT 'queued'::signoff.pgqueuer_status
);
CREATE SEQUENCE signoff.pgqueuer_schedules_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE signoff.pgqueuer_schedules_id_seq OWNED BY signoff.pgqueuer_schedules.id;
CREATE TABLE signoff.pgqueuer_statistics (
    id bigint NOT NULL,
    created timestamp with time zone DEFAULT date_trunc('sec'::text, now()) NOT NULL,
    count bigint NOT NULL,
    priority integer NOT NULL,
    status signoff.pgqueuer_status NOT NULL,
    entrypoint text NOT NULL
);
CREATE SEQUENCE signoff.pgqueuer_statistics_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE signoff.pgqueuer_statistics_id_seq OWNED BY signoff.pgqueuer_statistics.id;
CREATE TABLE signoff.team (
    id text,
    version integer
);
ALTER TABLE ONLY signoff.pgqueuer ALTER COLUMN id SET DEFAULT nextval('signoff.pgqueuer_id_seq'::regclass);
ALTER TABLE ONLY signoff.pgqueuer_schedules ALTER COLUMN id SET DEFAULT nextval('signoff.pgqueuer_schedules_id_seq'::regclass);
ALTER TABLE ONLY signoff.pgqueuer_statistics ALTER COLUMN id SET DEFAULT nextval('signoff.pgqueuer_statistics_id_seq'::regclass);
INSERT INTO signoff.audit OVERRIDING SYSTEM VALUE VALUES (1, '2026-12-29 14:13:07.583069+00', 'owner', 'cd930681', 'shared', 'example.invalid/calc in dev');
INSERT INTO signoff.audit OVERRIDING SYSTEM VALUE VALUES (2, '2026-12-29 14:13:08.916242+00', 'owner', 'cd930681', 'waiting', 'awaiting_approval r1');
INSERT INTO signoff.audit OVERRIDING SYSTEM VALUE VALUES (3, '2026-12-29 14:13:09.071554+00', 'owner', 'cd930681', 'taken', 'from nobody to owner');
INSERT INTO signoff.exports VALUES ('cd930681', '\x504b0304140000000800a4719d5df6ea150802010000c80100000d0000006d616e69666573742e6a736f6e8d90416a03310c45af12bc2e45b23cb6dcab84106c592229d3244c26941272f7daa59b4229f54a7ce93f7df9eeecbcbc95d5bd6cf069e35ecfb7e554e6fd0f71b99d7ae5a46582c8e8ba54cb5587969b669f024511a8c09215c462d296bd71e9af891ab5343c769cf5da4d77276596e7cb47afb70e016208a38f5eb5a3b0b28292528c922108d120f4564c15ab7870bb3ebcea75ddffce019e58261f91638d25259f5b43a300d662518e05518510ddee31408b7ea7faf72d7d78385be656a8d5c9970613f194fc8489ad18a6bec08ab7094cf48f9343cc541a8971850c5433879cac72aedcb1c1aa61cd64a1471d1bdf8febe1a0731b94f109a7f3fa957dbb7b7c02504b0304140000000800a4719d5dcdb9fa705e0e0000492a00000c0000006a6f75726e616c2e6a736f6edd5afb8fe3b611fe5708f787e410af57b2fc90374d80eb2569d3226970491114b781434b94cdac4c2a7aaccf3decffde6f8694253f36b79717d22e70388b2287f3fc6638d4ab57e17c114fa7d1349e8f26f174319f46433178d998af6b59d62a1d0cc59b41a90a5be9da96fbc18d185cd7dbe2ba92db2257d7b5aaea65da6c8be07abb17e56d13046a5158ac1aac4a69920d2dd84a6d6824b379aa4a1a19d1632dab3b7af842de2921d394fef14259291a5fa46a319e4fa2599204ab204e162a48b2d95ca58b71164bfca589caa2744e6b126bea522635d6bd19241b95dc55f4f3e101ef8a7dbdb1e6947365ee7569cd56993ab85e6973eda761c1d6a62ae7f5834c979523ca83448444be724f9ed96553f21b7a3672abdadfb2d0cb3bb55f62ab76a8286d6d13eb08598b5ddc3c7a964d6d5b59d4eb7a59db3b65888d701c0741e0566f8bba3f772b5f2f6d53174d6fba69f29cd4abb6852a65dd94aa37a8b70af39795c22e29cd8e9872a9ea522b7ec65355974a6ef150978de2b72974bb04b9ca1a992f5359cbee6d51ea44f53606efa55cae6cbaefc6e41a7aee1e411e94b4592f5596d9b2f70622de6bef2524e08f8d2ed996afbe7b709c59b3eea66732cf5732b9eb46aaa4548a48f777bbd76ae79f894aaeb7ba76062605c2bda52e97b22695d5ad12e80d9b799960131a9d057e982c77180da7ed70d918d2ef72ab4d533b6506a3f6656211294d95f6d84084ad55ed84c3e39db13bb3cca4ce61b2c368aeb29a4cdc3eaf1156dd1af060772a05f5ed563a83baf18214d95129d50f2ae9966d9424460669108d9370325f21cc82288dd524096714709378360e11cb93f14c2559c6aedb94400176ee9d2def68a817434c4dddb33b5777d5b2c825851cec53a9766c576aa79676b4aa55513853b5438de1e855696f2cb7eb350f38854828726d6ddaba0860054aa8da47728775691bd34dd0d0cc722d8be3bde1b6756f00ef7b61e15d67adef9571a0e2116699e9fc10e13da43972ab879f30cd11373e848e99a1d5ba627f34e991269826dee4799f6cfbf64e9bb463bd9035c3af7f346ab73c40b21fdbaaaa4264b2340fe0ad9f0c66e16c1e4ce698f58284eca78316e3cac679462ef72e60ab5ad63a7118c6dcb5b3042b4a38d8477cbe2bbcf77c8f0037d7460d9c63d010feabae83eb71309e85e3f1e22a9c845130bf8a9255b64ae56244d3cec55bc48be8a7a4433e00d21fc9b7521b79af6d29f313195dee10575bd1adfa8de40ccfe49c2ec299ccb2f0a29cf308f8343f08fa9936bada1cd27ad5e42ebbfd3293d2a48603b09055c5d49105740d274d892c6160da201769cec300c5684acb1a50743545922b69ded1a4140f65ad33d902dbc3b1f031b60917d371f854e17fa9c53b3510889fab213c554314cd8fd5100ab7722842d1a9f21dccff149dcce663d2fe5fbc837d815c8c84e3b4d24b495ce850964b46c5fee6869fa842230c3316250434b1b2afd501665559dab283b95e1e7b84d48d2011cb5a5c85e2a38fc4944917806f6012ab71be4ac370b29867814a82899a0ece849905b3f98294f80565ea6f50603a31508310817fdb46c812d5a5a86c56efe8a7326b08adcaa1a02c86e42360466b94a072546883b96b5d8baee41d89e7c2553e42576247a88a554301f1452231df543b558a3db6b2a5a800d920010561d71a2ff7826a829120566847da4e0ad44cf71253120b85d06ca2894d25a2aa12f546e95250a2a904d514398dec854c1255d4b4532918dd47b7e6d6fc49fccdee446d99faadb912ff42d240d54afcad14aa2bc5bc251b69d6e0e325523f9113e494500e254a7e46c1b0cad596e5421a1354df808e1794837d838da4c835f248b9276ef37c2f3844c0a83648e7a06d33b16e905820d048706dcf9512f6803e524bc28a5415a427a8822416101f1ad4ce0ed07cbe1f91209f6003b1d3f5c6f12b1bca7298454f55bdcf15ed752a8aae47e2132bb0a5db91deb369a90461595a6da3c65737828a174d2ec03c6412a0e07925ad554a3905009fee1511db326b382039ca70653f1d0542a24ae3cce3b4ddd77fc6e033129f6750216984431deaa57a40a0c013bbcdbebfa0868ae51a4727def01f4a15626d89ef83477897ada05503cb7e2df7ce7fe183a81c12058a5e0c8e81156d023f810d761b651cd7584d06b12ba05c53f156ff34b0aa1454e43a469d30501ebbe4487c25eb4d050b006984d770172eef55a2b4b6f6aef90ddeade1e8b7e65bda921d9165676d0c39122c4adaadf8a149698f9e738bcf11868da9ce37706597734c9c88201d4fda76ce82439e6aa7753a2d0f5100d28caf8e38ef277476700d560dc5934a4943ab92ce56bc1f7989a231f00def03650ce1f18ead98b14946e2330c4bb16a0013ad9625fb0a34afb1159b9edc9f760768790f0609cf95757e548194c751cf13edee78f062d122322f59b1208bf89860dff0e19620326ae74c153b04bb61ed6d03dd66082db8229907f0cfe1ef8e686eb0142aa531987cefc28102d59227670a90e00f4e246685c026e37fa9ee114e3b85f8374351dde982d01118ad0818591718863b919f4a67aa210368a1122df3ab04e9c94f84c5ef650e4cb9e978cead85699dfa55a558208e1ad8efcee9ca6b9c409b0e8d43a8a12c710a82782c43857841cc8dd8493b8447316d4505a803384186bdf7194080a62c41948d75a41d8c91b5208b6d0ddcc61c75340ec88125a98243acc9bdd8dac04df88c8f93e77c5e93f9ad2166e0f54834a4712f60cb5e6b73c147290fa9acd3363a59870e8fdaa8851caf7555b35f3b6dbab4abd9bc4e0698419307e41630cf8967285e7c3e145bbd76f54a253c272ea8de23b8cbf4da57331ee8ab06be2d5bf0f320e35d1139179ad2b5f31f3a57f9b896ac77d385ad4b00ad877ac9fd01166adeaada2560efdc9c34bbd5945756c02fe3001d49a1565ec9df723eb074e8aa6a681a4502652d0d63fc190142a32afd987ce0c706f93b155969b75eaf8223da8315e307e1aeace5a110205e582c5709500e866bf5f780caee5db6a97897335c5b37348f6ccea74dbd6af0025eef4eb8acbcc6c03655a7d63600e033542d904fb3e03b5d75627be475a07b6bfe4a5cc24cb9ad380fbea6c33adb71c88e85e471ea78bb0d92860670bb5e4a879a375d6e6e3d2455955e13a936127c000db97ee02055a4e98333a048eac16e9baf80fcc03d4219d0a52e08465ca2e35ca8d9949222b564e493b04cb1612676d65b25977a8be8ccf71d3395dc1d72136c8050a39cf7cdc1b36f049f6edeffbe7fc8f9fed9d0d7f978715afa7fff8cd3e68ba3a4c467730e6497925db1ec1214b0c0a89ad20bc3469b74a8985c29aea3a8f44a19300143b995a94a798fe72de98bf04091ed7104d58085b7aa4cb9092e18b8e34871e992c8de9934b57c88e3fac09deee049ae6f92771d245d2d7f0404fbb38beb539c57e373d4eb8f56e3dfc0616f44bfdd7b6b586b5e91c38374e73a1e1288d50e39c35bd3c52b07e947b70396923ba1e4326ed5ede0e35bf3b4b307b47b75252ecfbd053e66a27d7affd9cdadf958b83f4f8486c743113df3b43e3d7e7dd8a31d171f086f067ad52d3fe1767a239eb750fd299dae20f875875417d5d05bcfe23386d180d0dbc23a5ec9ff2f08f513021dcdff8f2aeda505b07cc00b266fe7b3cf2211a6f5c0d2554bb654755352e45c89d529350ad6f67849652dd06cc3d5b9e5f2093553bfa46647a7e91e137c11405873ecf77c1fd177fb9649eee6f4f43a78623c84b34514c4e3361e9e5777fe947de8afbb33fdf89a53de958cb2d9384e57a31af1724a6c1c84f1ec40eb2516e8ee7626dfbb66f6a19f8751ebda945088a6c3a0eb49f948e46686ef5fbf7a33d07c86a78165d0bfc4a0aacff53bb9afb06ee8b0c427f337b7d45fdcdce277cf96433c20e8dda8331d8f19b56bc73ea0b107a2670b0905b6b734474c847d265cd6bac4816f9c38d29fe9d70492e7b4b91dce67f4438bb8f7babdee199cddecd852a358630e8271148753358f17f30c0037a055cd41d3da1c5dbf84eeaee6f45626e4d1840ef869373a71a3c77703ed3cd730ef2607b46f42b7371b7767d2367ef9d4eabab88fcbd3f5b68351389e86933898c60bfc85611c9f79db783c99cf5cf79792f757a5a5c6a47338b2d1b1c3b4bdce7411a7324a57d3b14c8369144fe7d8681e67320be72a893239cea64196b03f3905d1aa4fe1662a15de8d46a7cc06e12c8ee2681111b3511444e38b41eaae39709291ccdc9728c77c313370e19aea7b5de9158745ab390c6b606ea9b78f0531f41005534a6a2f20ee7376a4c7f5e0e3eb8244f6ae6bf7ff1c755d16f8484f67ac4fa3f13888dfca7ad867bdab845c756050b3f1d9dc1d04a96a79549eb3a2e188bd2008178b099b319e448b38988c2f713c8948d9ae57fb820ab81634bb36a98bf5011b1cf54eda241e865f7d7746916b92ff813ebf685baf270ddfe8a4e11b5f4552ae32954617fafd246f88a88e7f0f81dfc57b7b02d3f1fd54c8c99990c15c4291b34b971af16816cfc27974b89bfafdfafa4fbcde8866b3e3befef8916efe5be47e7b377f8e5500c73fec0dc72438b9e8696f38ded1cd9fa2892908cc7ebbfbca5fd1dda767c2ca380e16f3e9a5bbca781487b3f164f247bbc21bc74fb8c27b8ba46f376b1ccd02e7445f51bbe1ef94899ce89c94fca7076f7e9695ee5599ba6b77faa9335750f3053dcee38724c69ddeb7dd881dbe0478f5ff62895f3365fc8110d45d5f2e5d4faa35b1ff7202a67fcdec52f7b77db7d57c97d53ecaf45e27ea506c674aa5fe0324f7cd57eabed808b938d9e26cda3ef107396649dfbc5cac8fa6a8b783f1623645a1142ca6bc3e3d9ebed1a06e967ce9e4b546a7b093b2f02c8426d3693c6923e82537f0daebde9f113555620be5a19c1bce1f84e28a4b48ef124dd91e3ece6345ec10b0aeaf0ae9e8c4bea6cfb53eec5d8162e0e022f4299871daae8c2c60975a785e3f747d3af6f50fdbe65cdf4b4ec3f8702c72e70b532fbddd2e96fd50da0cc73ed21af7d6bac37ba9f8dcef8e7e2e8259fad687dc2dad2b4ea9b7dd87979b473a4c8fa88523ab75d43703d7fd7fd75a5366b58bd8271bf9e1b25f0df9c3afee43a6f60c3100687ff75f504b0304140000000800a4719d5da7279fcb20000000200000002e000000626c6f62732f313265653734333162386530653365333636633930346333336566336465653736376231626332304b494d53484c49d148d45148d2b4e2520082a2d492d2a23c8544055d85242e00504b0304140000000800a4719d5d7b78f4ee20000000200000002e000000626c6f62732f343639336164336366386230393033623938343937666238396238623532346662663162393366344b494d53484c49d148d45148d2b4e2520082a2d492d2a23c8544056d85242e00504b0304140000000800a4719d5dab7095014b0000006e0000002e000000626c6f62732f303835386335323631383662366137373239646431663334306664366165383661313165633331314b2bcacf55484ecc4956c8cc2dc82f2a51484c49e1e2e24a494d5328492d2e8907723534adb8148020b1b83815a240c34847c15853c1d656c114596d556a513e16c5263a0a0660c5265c00504b0304140000000800a4719d5d923f869b1500000013000000230000006c6f67732f352f32303236313232392d3134313330382d61383830393735392e6c6f6773ccc95148ce484dce2e5628482c2e4e4d51e40200504b0304140000000800a4719d5db7981dd2ab000000a7010000230000006c6f67732f342f32303236313232392d3134313330382d30376136636336312e6c6f67ad504b0ac23014dce7146fe3cebca4151185dcc1bd8884366a206942de2b9823790e2f66ea09ba7076c37c18c698550076c4408ec8a709886d6182755163440e96efa944087e9a5f20259c2b3f5bd10ebb0e0f5bc875e99747ec513716e6c7a3caa6a01625251e7d3981e29815d99883538bfb36ce316b152b94cf3b2731a410dcc06e841e3cbb4842fc6c830d03e60a88f0575c3aad375721d6bed066654bd4f6f90934eafdfa038df802504b0304140000000800a4719d5dfb012d243001000090030000230000006c6f67732f332f32303236313232392d3134313330382d33616162666564332e6c6f67ad53d14ac330147dcf579c17c1e19ab61b432d5418d881e083283e0d19a14db740d2942445fb497e873f66dac9a43e65e07dcbbdf7dce49c7393e74101c7ad83e5d60addc03a669c451834cf492b99abb55190a2e93e104578eaddc10f5ad234a5d773b4fd303fbaa50b9af893ecf6fb3ef2159a10a3b5ab84c9103bd5c696a956f278e8de559d6a9358f5305f9fad26a59692978e57584038ae2c21635bc96449db1e1bfc6f6cd324b97823245485a38e9bf5c3e3eb73f1122cde51c1dd39319ab5635585b360840cb42a5e9ff097b38cdcfdd065d672e3306417732c679e0056a49856a3749ac615f07ee0868f955ff0d49a6c95613d0ef0cb5518a34d98a8b007ed2f3dae66a714333d4453eb406dc9e045718fc953b29376d15f52a1662145cd84f48b281a2434b909ff2939f906504b0304140000000800a4719d5d746c2e523501000090030000230000006c6f67732f312f32303236313232392d3134313330372d35393136616666312e6c6f67ad53c14ac43010bde72bde4570719bb6bb8a58a8b06017040fa27812594293ee16924d4852b49fe477f863a65d59a9a72c38a76466de64de9b49594619bc701e4e38d7ea3d9c67d63bc441cb9218c97ca3ad826cf7dd0792048fbddf85424b9ae7f47a0ed30ff5931bbaa059b8c96ebbed9310a119b15a7bdeda02a95726754c1929d2217bc33b65b254f5b05f9f46935a4b296a2f381668bd508e9031ad66b2a6a6c79ae25fed35cfb2b33742625538e8b85edd3fbc3c55cfd1e21d14dc9c62e3b0368c739c042364a0c54573c49fcf0a72fb43973927acc7e05dccb19c0502b822d5349ae453372e80f79db0628cfc82a7a329ae0aacc60261b92a6bb58d13156ea7c3a387d5ec9462b647bb6f74a4b66498457587492bc551bbe42fa9988e7234ac9582cfc3c90c781e3a4246b3cbb8ef42be01504b0304140000000800a4719d5d923f869b1500000013000000230000006c6f67732f302f32303236313232392d3134313330372d33636266626461392e6c6f6773ccc95148ce484dce2e5628482c2e4e4d51e40200504b01021403140000000800a4719d5df6ea150802010000c80100000d00000000000000000000008001000000006d616e69666573742e6a736f6e504b01021403140000000800a4719d5dcdb9fa705e0e0000492a00000c000000000000000000000080012d0100006a6f75726e616c2e6a736f6e504b01021403140000000800a4719d5da7279fcb20000000200000002e00000000000000000000008001b50f0000626c6f62732f31326565373433316238653065336533363663393034633333656633646565373637623162633230504b01021403140000000800a4719d5d7b78f4ee20000000200000002e0000000000000000000000800121100000626c6f62732f34363933616433636638623039303362393834393766623839623862353234666266316239336634504b01021403140000000800a4719d5dab7095014b0000006e0000002e000000000000000000000080018d100000626c6f62732f30383538633532363138366236613737323964643166333430666436616538366131316563333131504b01021403140000000800a4719d5d923f869b15000000130000002300000000000000000000008001241100006c6f67732f352f32303236313232392d3134313330382d61383830393735392e6c6f67504b01021403140000000800a4719d5db7981dd2ab000000a701000023000000000000000000000080017a1100006c6f67732f342f32303236313232392d3134313330382d30376136636336312e6c6f67504b01021403140000000800a4719d5dfb012d2430010000900300002300000000000000000000008001661200006c6f67732f332f32303236313232392d3134313330382d33616162666564332e6c6f67504b01021403140000000800a4719d5d746c2e5235010000900300002300000000000000000000008001d71300006c6f67732f312f32303236313232392d3134313330372d35393136616666312e6c6f67504b01021403140000000800a4719d5d923f869b150000001300000023000000000000000000000080014d1500006c6f67732f302f32303236313232392d3134313330372d33636266626461392e6c6f67504b0506000000000a000a001e030000a315000057007369676e6f6666206578706f72742c207368613235363a36353132366461646262326235666461386466616333323433386463623732383835363038353435653637303837633766653862643965393134313336353461', '2026-12-29 14:13:08.916242+00');
INSERT INTO signoff.permissions VALUES ('dev', 'engineer', 'edit');
INSERT INTO signoff.permissions VALUES ('dev', 'engineer', 'command');
INSERT INTO signoff.permissions VALUES ('dev', 'engineer', 'protected');
INSERT INTO signoff.permissions VALUES ('dev', 'engineer', 'grant');
INSERT INTO signoff.permissions VALUES ('dev', 'engineer', 'resume');
INSERT INTO signoff.permissions VALUES ('dev', 'engineer', 'reject');
INSERT INTO signoff.permissions VALUES ('dev', 'engineer', 'accept');
INSERT INTO signoff.permissions VALUES ('dev', 'engineer', 'accept_unverified');
INSERT INTO signoff.permissions VALUES ('dev', 'oncall', 'edit');
INSERT INTO signoff.permissions VALUES ('dev', 'oncall', 'command');
INSERT INTO signoff.permissions VALUES ('dev', 'oncall', 'protected');
INSERT INTO signoff.permissions VALUES ('dev', 'oncall', 'grant');
INSERT INTO signoff.permissions VALUES ('dev', 'oncall', 'resume');
INSERT INTO signoff.permissions VALUES ('dev', 'oncall', 'reject');
INSERT INTO signoff.permissions VALUES ('dev', 'oncall', 'accept');
INSERT INTO signoff.permissions VALUES ('dev', 'oncall', 'accept_unverified');
INSERT INTO signoff.permissions VALUES ('dev', 'admin', 'edit');
INSERT INTO signoff.permissions VALUES ('dev', 'admin', 'command');
INSERT INTO signoff.permissions VALUES ('dev', 'admin', 'protected');
INSERT INTO signoff.permissions VALUES ('dev', 'admin', 'grant');
INSERT INTO signoff.permissions VALUES ('dev', 'admin', 'resume');
INSERT INTO signoff.permissions VALUES ('dev', 'admin', 'reject');
INSERT INTO signoff.permissions VALUES ('dev', 'admin', 'accept');
INSERT INTO signoff.permissions VALUES ('dev', 'admin', 'accept_unverified');
INSERT INTO signoff.permissions VALUES ('staging', 'engineer', 'edit');
INSERT INTO signoff.permissions VALUES ('staging', 'engineer', 'command');
INSERT INTO signoff.permissions VALUES ('staging', 'engineer', 'resume');
INSERT INTO signoff.permissions VALUES ('staging', 'engineer', 'reject');
INSERT INTO signoff.permissions VALUES ('staging', 'engineer', 'accept');
INSERT INTO signoff.permissions VALUES ('staging', 'oncall', 'edit');
INSERT INTO signoff.permissions VALUES ('staging', 'oncall', 'command');
INSERT INTO signoff.permissions VALUES ('staging', 'oncall', 'protected');
INSERT INTO signoff.permissions VALUES ('staging', 'oncall', 'grant');
INSERT INTO signoff.permissions VALUES ('staging', 'oncall', 'resume');
INSERT INTO signoff.permissions VALUES ('staging', 'oncall', 'reject');
INSERT INTO signoff.permissions VALUES ('staging', 'oncall', 'accept');
INSERT INTO signoff.permissions VALUES ('staging', 'oncall', 'accept_unverified');
INSERT INTO signoff.permissions VALUES ('staging', 'admin', 'edit');
INSERT INTO signoff.permissions VALUES ('staging', 'admin', 'command');
INSERT INTO signoff.permissions VALUES ('staging', 'admin', 'protected');
INSERT INTO signoff.permissions VALUES ('staging', 'admin', 'grant');
INSERT INTO signoff.permissions VALUES ('staging', 'admin', 'resume');
INSERT INTO signoff.permissions VALUES ('staging', 'admin', 'reject');
INSERT INTO signoff.permissions VALUES ('staging', 'admin', 'accept');
INSERT INTO signoff.permissions VALUES ('staging', 'admin', 'accept_unverified');
INSERT INTO signoff.permissions VALUES ('prod', 'oncall', 'edit');
INSERT INTO signoff.permissions VALUES ('prod', 'oncall', 'command');
INSERT INTO signoff.permissions VALUES ('prod', 'oncall', 'resume');
INSERT INTO signoff.permissions VALUES ('prod', 'oncall', 'reject');
INSERT INTO signoff.permissions VALUES ('prod', 'oncall', 'protected');
INSERT INTO signoff.permissions VALUES ('prod', 'oncall', 'accept');
INSERT INTO signoff.permissions VALUES ('prod', 'admin', 'edit');
INSERT INTO signoff.permissions VALUES ('prod', 'admin', 'command');
INSERT INTO signoff.permissions VALUES ('prod', 'admin', 'protected');
INSERT INTO signoff.permissions VALUES ('prod', 'admin', 'grant');
INSERT INTO signoff.permissions VALUES ('prod', 'admin', 'resume');
INSERT INTO signoff.permissions VALUES ('prod', 'admin', 'reject');
INSERT INTO signoff.permissions VALUES ('prod', 'admin', 'accept');
INSERT INTO signoff.permissions VALUES ('prod', 'admin', 'accept_unverified');
INSERT INTO signoff.runs VALUES ('cd930681', 'example.invalid/calc', 'dev', 'Make add add', 'fix', 'awaiting_approval', 'verified: test_calc.py::test_add went from red to green', 'verified', 'r1', 'accept', false, NULL, 1798553587.4859753, '2026-12-29 14:13:09.075656+00', 'owner', 'owner', 'owner', '25fb59af2414b771', 1, 2, NULL, NULL, 0, '{"kind": "fix", "model": "test-model", "errors": [], "status": "awaiting_approval", "profile": "", "started": "2026-12-29T14:13:07.485975", "attempts": 1, "cost_usd": null, "failures": [], "repository": "example.invalid/calc", "check_seconds": 1.171, "repair_seconds": 0.0, "waited_seconds": 0.0, "waiting_seconds": 0, "unsuccessful_cost_usd": 0.0}');
INSERT INTO signoff.team VALUES ('d2bfcb39-f7e6-4d02-873f-ade40da36b56', 1);
SELECT pg_catalog.setval('signoff.audit_id_seq', 3, true);
SELECT pg_catalog.setval('signoff.pgqueuer_id_seq', 1, false);
SELECT pg_catalog.setval('signoff.pgqueuer_log_id_seq', 1, false);
SELECT pg_catalog.setval('signoff.pgqueuer_schedules_id_seq', 1, false);
SELECT pg_catalog.setval('signoff.pgqueuer_statistics_id_seq', 1, false);
ALTER TABLE ONLY signoff.audit
    ADD CONSTRAINT audit_pkey PRIMARY KEY (id);
ALTER TABLE ONLY signoff.decisions
    ADD CONSTRAINT decisions_pkey PRIMARY KEY (run, request);
ALTER TABLE ONLY signoff.exports
    ADD CONSTRAINT exports_pkey PRIMARY KEY (run);
ALTER TABLE ONLY signoff.members
    ADD CONSTRAINT members_pkey PRIMARY KEY (name);
ALTER TABLE ONLY signoff.permissions
    ADD CONSTRAINT permissions_pkey PRIMARY KEY (environment, role, action);
ALTER TABLE ONLY signoff.pgqueuer_log
    ADD CONSTRAINT pgqueuer_log_pkey PRIMARY KEY (id);
ALTER TABLE ONLY signoff.pgqueuer
    ADD CONSTRAINT pgqueuer_pkey PRIMARY KEY (id);
ALTER TABLE ONLY signoff.pgqueuer_schedules
    ADD CONSTRAINT pgqueuer_schedules_expression_entrypoint_key UNIQUE (expression, entrypoint);
ALTER TABLE ONLY signoff.pgqueuer_schedules
    ADD CONSTRAINT pgqueuer_schedules_pkey PRIMARY KEY (id);
ALTER TABLE ONLY signoff.pgqueuer_statistics
    ADD CONSTRAINT pgqueuer_statistics_pkey PRIMARY KEY (id);
ALTER TABLE ONLY signoff.runs
    ADD CONSTRAINT runs_pkey PRIMARY KEY (id);
CREATE INDEX audit_run_idx ON signoff.audit USING btree (run);
CREATE INDEX pgqueuer_ep_ea_idx ON signoff.pgqueuer USING btree (entrypoint, execute_after) WHERE (status = 'queued'::signoff.pgqueuer_status);
CREATE INDEX pgqueuer_ep_prio_id_idx ON signoff.pgqueuer USING btree (entrypoint, priority DESC, id) WHERE (status = 'queued'::signoff.pgqueuer_status);
CREATE INDEX pgqueuer_log_created ON signoff.pgqueuer_log USING btree (created);
CREATE INDEX pgqueuer_log_job_id_status ON signoff.pgqueuer_log USING btree (job_id, created DESC);
CREATE INDEX pgqueuer_log_not_aggregated ON signoff.pgqueuer_log USING btree ((1)) WHERE (NOT aggregated);
CREATE INDEX pgqueuer_log_status ON signoff.pgqueuer_log USING btree (status);
CREATE INDEX pgqueuer_picked_heartbeat_idx ON signoff.pgqueuer USING btree (heartbeat) WHERE (status = 'picked'::signoff.pgqueuer_status);
CREATE UNIQUE INDEX pgqueuer_picked_slot_idx ON signoff.pgqueuer USING btree (entrypoint, slot) WHERE ((status = 'picked'::signoff.pgqueuer_status) AND (slot IS NOT NULL));
CREATE INDEX pgqueuer_priority_id_id1_idx ON signoff.pgqueuer USING btree (priority, id DESC) INCLUDE (id) WHERE (status = 'queued'::signoff.pgqueuer_status);
CREATE INDEX pgqueuer_queue_manager_id_idx ON signoff.pgqueuer USING btree (queue_manager_id) WHERE (queue_manager_id IS NOT NULL);
CREATE UNIQUE INDEX pgqueuer_statistics_unique_count ON signoff.pgqueuer_statistics USING btree (priority, date_trunc('sec'::text, timezone('UTC'::text, created)), status, entrypoint);
CREATE UNIQUE INDEX pgqueuer_unique_dedupe_key ON signoff.pgqueuer USING btree (dedupe_key) WHERE ((status = ANY (ARRAY['queued'::signoff.pgqueuer_status, 'picked'::signoff.pgqueuer_status])) AND (dedupe_key IS NOT NULL));
CREATE INDEX pgqueuer_updated_id_id1_idx ON signoff.pgqueuer USING btree (updated, id DESC) INCLUDE (id) WHERE (status = 'picked'::signoff.pgqueuer_status);
CREATE INDEX runs_finished_updated_at_idx ON signoff.runs USING btree (finished, updated_at DESC);
CREATE TRIGGER append_only BEFORE DELETE OR UPDATE OR TRUNCATE ON signoff.audit FOR EACH STATEMENT EXECUTE FUNCTION signoff._keep();
CREATE TRIGGER changed BEFORE INSERT OR UPDATE ON signoff.runs FOR EACH ROW EXECUTE FUNCTION signoff._changed();
CREATE TRIGGER tg_pgqueuer_changed AFTER INSERT OR DELETE OR UPDATE OR TRUNCATE ON signoff.pgqueuer FOR EACH STATEMENT EXECUTE FUNCTION signoff.fn_pgqueuer_changed();
ALTER TABLE ONLY signoff.decisions
    ADD CONSTRAINT decisions_run_fkey FOREIGN KEY (run) REFERENCES signoff.runs(id) ON DELETE CASCADE;
ALTER TABLE ONLY signoff.exports
    ADD CONSTRAINT exports_run_fkey FOREIGN KEY (run) REFERENCES signoff.runs(id) ON DELETE CASCADE;
ALTER TABLE signoff.pgqueuer ENABLE ROW LEVEL SECURITY;
ALTER TABLE signoff.pgqueuer_log ENABLE ROW LEVEL SECURITY;
CREATE POLICY workers ON signoff.pgqueuer USING ((( SELECT (signoff.whoami() ->> 'role'::text)) <> 'viewer'::text));
CREATE POLICY workers ON signoff.pgqueuer_log USING ((( SELECT (signoff.whoami() ->> 'role'::text)) <> 'viewer'::text));
GRANT USAGE ON SCHEMA signoff TO PUBLIC;
REVOKE ALL ON FUNCTION signoff._changed() FROM PUBLIC;
REVOKE ALL ON FUNCTION signoff._enqueue(run text, repository text) FROM PUBLIC;
REVOKE ALL ON FUNCTION signoff._forbidden(place text, actions text[]) FROM PUBLIC;
GRANT SELECT ON TABLE signoff.runs TO PUBLIC;
REVOKE ALL ON FUNCTION signoff._hand_over(r signoff.runs, to_copy text, new_orders jsonb) FROM PUBLIC;
REVOKE ALL ON FUNCTION signoff._held(r signoff.runs) FROM PUBLIC;
REVOKE ALL ON FUNCTION signoff._keep() FROM PUBLIC;
REVOKE ALL ON FUNCTION signoff._log(run text, event text, detail text) FROM PUBLIC;
REVOKE ALL ON FUNCTION signoff._moved_on(r signoff.runs, seen integer) FROM PUBLIC;
REVOKE ALL ON FUNCTION signoff._not_admin() FROM PUBLIC;
REVOKE ALL ON FUNCTION signoff._refuse(run text, why text) FROM PUBLIC;
REVOKE ALL ON FUNCTION signoff._role() FROM PUBLIC;
GRANT SELECT ON TABLE signoff.audit TO PUBLIC;
GRANT SELECT ON TABLE signoff.decisions TO PUBLIC;
GRANT SELECT ON TABLE signoff.exports TO PUBLIC;
GRANT SELECT ON TABLE signoff.members TO PUBLIC;
GRANT SELECT ON TABLE signoff.permissions TO PUBLIC;
GRANT SELECT,DELETE,UPDATE ON TABLE signoff.pgqueuer TO PUBLIC;
GRANT SELECT,INSERT ON TABLE signoff.pgqueuer_log TO PUBLIC;
GRANT SELECT ON TABLE signoff.pgqueuer_schedules TO PUBLIC;
GRANT SELECT ON TABLE signoff.pgqueuer_statistics TO PUBLIC;
GRANT SELECT ON TABLE signoff.team TO PUBLIC;
