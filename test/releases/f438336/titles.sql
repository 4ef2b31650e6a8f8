--
-- PostgreSQL database dump
--

\restrict Z7tWwPEa48mFUXQz2p1ceVJue73bgOdQC6DGCYYlfBIHRvfvYimoQ3KNivcWNrt

-- Dumped from database version 15.18 (Debian 15.18-0+deb12u1)
-- Dumped by pg_dump version 15.18 (Debian 15.18-0+deb12u1)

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

SET default_tablespace = '';

SET default_table_access_method = heap;

--
-- Name: toolhost_leases; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.toolhost_leases (
    conversation_id text NOT NULL COLLATE pg_catalog."C",
    name text NOT NULL COLLATE pg_catalog."C",
    holder text NOT NULL,
    ends_at timestamp with time zone NOT NULL
);


--
-- Name: toolhost_pending; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.toolhost_pending (
    conversation_id text NOT NULL COLLATE pg_catalog."C",
    call_id text NOT NULL COLLATE pg_catalog."C",
    place bigint NOT NULL,
    body text
);


--
-- Name: toolhost_pending_place_seq; Type: SEQUENCE; Schema: public; Owner: -
--

ALTER TABLE public.toolhost_pending ALTER COLUMN place ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.toolhost_pending_place_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Name: toolhost_records; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.toolhost_records (
    conversation_id text NOT NULL COLLATE pg_catalog."C",
    "position" integer NOT NULL,
    is_snapshot boolean NOT NULL,
    body text NOT NULL,
    written_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL
);


--
-- Name: toolhost_store_version; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.toolhost_store_version (
    is_only_row boolean DEFAULT true NOT NULL,
    version smallint NOT NULL,
    CONSTRAINT toolhost_store_version_is_only_row_check CHECK (is_only_row)
);


--
-- Data for Name: toolhost_leases; Type: TABLE DATA; Schema: public; Owner: -
--



--
-- Data for Name: toolhost_pending; Type: TABLE DATA; Schema: public; Owner: -
--



--
-- Data for Name: toolhost_records; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.toolhost_records VALUES ('spaces', 0, true, '{"v":1,"snapshot":{"state":{"version":1,"id":"716c7aa1-26fb-4e0e-a51b-2b928f7c5044","revision":1,"principal":"ann","params":{"model":"claude-sonnet-5-6","max_tokens":64},"messages":[{"role":"user","content":" \n One\t\r\ntwo  　three\u000b\f﻿four \n"}],"callIds":[],"calls":[],"usage":{"input_tokens":0,"output_tokens":0,"cache_creation_input_tokens":0,"cache_read_input_tokens":0,"cache_creation":null,"output_tokens_details":null,"server_tool_use":null,"inference_geo":null,"service_tier":null,"speed":null}},"messageIds":[],"decisions":[]}}', '2026-12-31 12:26:41.514169+00');
INSERT INTO public.toolhost_records VALUES ('spaces', 1, false, '{"v":1,"patch":{"state":{"revision":[2],"messages":[1,[{"role":"assistant","content":[{"type":"text","text":"Noted.","citations":null}]}]],"usage":{"input_tokens":[10],"output_tokens":[5],"service_tier":["standard"]},"lastReply":[{"id":"msg_df12ea462cda1236565d08cf","type":"message","role":"assistant","model":"fake-claude","content":1,"stop_reason":"end_turn","stop_sequence":null,"stop_details":null,"container":null,"diagnostics":null,"usage":{"input_tokens":10,"output_tokens":5,"cache_creation":null,"cache_creation_input_tokens":0,"cache_read_input_tokens":0,"inference_geo":null,"output_tokens_details":null,"server_tool_use":null,"service_tier":"standard","speed":null}}],"ended":["done"]}}}', '2026-12-31 12:26:41.571123+00');
INSERT INTO public.toolhost_records VALUES ('spaces', 2, false, '{"v":1,"patch":{"state":{"revision":[3],"messages":[2,[{"role":"user","content":"A second message"}]],"ended":[]}}}', '2026-12-31 12:26:41.585746+00');
INSERT INTO public.toolhost_records VALUES ('spaces', 3, false, '{"v":1,"patch":{"state":{"revision":[4],"messages":[3,[{"role":"assistant","content":[{"type":"text","text":"Noted.","citations":null}]}]],"usage":{"input_tokens":[20],"output_tokens":[10]},"lastReply":{"id":["msg_6c79818b6eaf0e411a286a92"],"content":[3]},"ended":["done"]}}}', '2026-12-31 12:26:41.597127+00');
INSERT INTO public.toolhost_records VALUES ('nul', 0, true, '{"v":1,"snapshot":{"state":{"version":1,"id":"8e44cf1c-aa06-4660-96b4-0d96b6044def","revision":1,"principal":"a\u0000b","params":{"model":"claude-sonnet-5-6","max_tokens":64},"messages":[{"role":"user","content":"a\u0000b \\u0000 \u0001\u0002"}],"callIds":[],"calls":[],"usage":{"input_tokens":0,"output_tokens":0,"cache_creation_input_tokens":0,"cache_read_input_tokens":0,"cache_creation":null,"output_tokens_details":null,"server_tool_use":null,"inference_geo":null,"service_tier":null,"speed":null}},"messageIds":[],"decisions":[]}}', '2026-12-31 12:26:41.608845+00');
INSERT INTO public.toolhost_records VALUES ('nul', 1, false, '{"v":1,"patch":{"state":{"revision":[2],"messages":[1,[{"role":"assistant","content":[{"type":"text","text":"Noted.","citations":null}]}]],"usage":{"input_tokens":[10],"output_tokens":[5],"service_tier":["standard"]},"lastReply":[{"id":"msg_781d59933bc7160af559a7cb","type":"message","role":"assistant","model":"fake-claude","content":1,"stop_reason":"end_turn","stop_sequence":null,"stop_details":null,"container":null,"diagnostics":null,"usage":{"input_tokens":10,"output_tokens":5,"cache_creation":null,"cache_creation_input_tokens":0,"cache_read_input_tokens":0,"inference_geo":null,"output_tokens_details":null,"server_tool_use":null,"service_tier":"standard","speed":null}}],"ended":["done"]}}}', '2026-12-31 12:26:41.613246+00');
INSERT INTO public.toolhost_records VALUES ('surrogates', 0, true, '{"v":1,"snapshot":{"state":{"version":1,"id":"3085f292-c43f-4189-b1d2-8abb6090739c","revision":1,"principal":"\ud83d","params":{"model":"claude-sonnet-5-6","max_tokens":64},"messages":[{"role":"user","content":"half � and � and 😀"}],"callIds":[],"calls":[],"usage":{"input_tokens":0,"output_tokens":0,"cache_creation_input_tokens":0,"cache_read_input_tokens":0,"cache_creation":null,"output_tokens_details":null,"server_tool_use":null,"inference_geo":null,"service_tier":null,"speed":null}},"messageIds":[],"decisions":[]}}', '2026-12-31 12:26:41.618932+00');
INSERT INTO public.toolhost_records VALUES ('surrogates', 1, false, '{"v":1,"patch":{"state":{"revision":[2],"messages":[1,[{"role":"assistant","content":[{"type":"text","text":"Noted.","citations":null}]}]],"usage":{"input_tokens":[10],"output_tokens":[5],"service_tier":["standard"]},"lastReply":[{"id":"msg_ae427855ad58ad5e8f9b4a88","type":"message","role":"assistant","model":"fake-claude","content":1,"stop_reason":"end_turn","stop_sequence":null,"stop_details":null,"container":null,"diagnostics":null,"usage":{"input_tokens":10,"output_tokens":5,"cache_creation":null,"cache_creation_input_tokens":0,"cache_read_input_tokens":0,"inference_geo":null,"output_tokens_details":null,"server_tool_use":null,"service_tier":"standard","speed":null}}],"ended":["done"]}}}', '2026-12-31 12:26:41.624083+00');
INSERT INTO public.toolhost_records VALUES ('backslashes', 0, true, '{"v":1,"snapshot":{"state":{"version":1,"id":"76de3150-e2b8-4ef9-abe4-3f7b5f64f382","revision":1,"principal":"DOMAIN\\nancy \"n\"\\","params":{"model":"claude-sonnet-5-6","max_tokens":64},"messages":[{"role":"user","content":"C:\\new\\table \\\" \\ud83d \\"}],"callIds":[],"calls":[],"usage":{"input_tokens":0,"output_tokens":0,"cache_creation_input_tokens":0,"cache_read_input_tokens":0,"cache_creation":null,"output_tokens_details":null,"server_tool_use":null,"inference_geo":null,"service_tier":null,"speed":null}},"messageIds":[],"decisions":[]}}', '2026-12-31 12:26:41.632392+00');
INSERT INTO public.toolhost_records VALUES ('backslashes', 1, false, '{"v":1,"patch":{"state":{"revision":[2],"messages":[1,[{"role":"assistant","content":[{"type":"text","text":"Noted.","citations":null}]}]],"usage":{"input_tokens":[10],"output_tokens":[5],"service_tier":["standard"]},"lastReply":[{"id":"msg_e3d1dfaf306b9bcc31cd9a35","type":"message","role":"assistant","model":"fake-claude","content":1,"stop_reason":"end_turn","stop_sequence":null,"stop_details":null,"container":null,"diagnostics":null,"usage":{"input_tokens":10,"output_tokens":5,"cache_creation":null,"cache_creation_input_tokens":0,"cache_read_input_tokens":0,"inference_geo":null,"output_tokens_details":null,"server_tool_use":null,"service_tier":"standard","speed":null}}],"ended":["done"]}}}', '2026-12-31 12:26:41.637797+00');
INSERT INTO public.toolhost_records VALUES ('emoji', 0, true, '{"v":1,"snapshot":{"state":{"version":1,"id":"c6dca53b-1805-4411-a17f-d294cbe6ba83","revision":1,"principal":"ann","params":{"model":"claude-sonnet-5-6","max_tokens":64},"messages":[{"role":"user","content":"😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀"}],"callIds":[],"calls":[],"usage":{"input_tokens":0,"output_tokens":0,"cache_creation_input_tokens":0,"cache_read_input_tokens":0,"cache_creation":null,"output_tokens_details":null,"server_tool_use":null,"inference_geo":null,"service_tier":null,"speed":null}},"messageIds":[],"decisions":[]}}', '2026-12-31 12:26:41.654106+00');
INSERT INTO public.toolhost_records VALUES ('emoji', 1, false, '{"v":1,"patch":{"state":{"revision":[2],"messages":[1,[{"role":"assistant","content":[{"type":"text","text":"Noted.","citations":null}]}]],"usage":{"input_tokens":[10],"output_tokens":[5],"service_tier":["standard"]},"lastReply":[{"id":"msg_edf41dbd29738c39945ae6d1","type":"message","role":"assistant","model":"fake-claude","content":1,"stop_reason":"end_turn","stop_sequence":null,"stop_details":null,"container":null,"diagnostics":null,"usage":{"input_tokens":10,"output_tokens":5,"cache_creation":null,"cache_creation_input_tokens":0,"cache_read_input_tokens":0,"inference_geo":null,"output_tokens_details":null,"server_tool_use":null,"service_tier":"standard","speed":null}}],"ended":["done"]}}}', '2026-12-31 12:26:41.658241+00');
INSERT INTO public.toolhost_records VALUES ('escapes', 0, true, '{"v":1,"snapshot":{"state":{"version":1,"id":"222e140c-6192-42f1-95a0-cb9757b20895","revision":1,"principal":"ann","params":{"model":"claude-sonnet-5-6","max_tokens":64},"messages":[{"role":"user","content":"\"\\\u0000\b\"\\\u0000\b\"\\\u0000\b\"\\\u0000\b\"\\\u0000\b\"\\\u0000\b\"\\\u0000\b\"\\\u0000\b\"\\\u0000\b\"\\\u0000\b\"\\\u0000\b\"\\\u0000\b\"\\\u0000\b\"\\\u0000\b\"\\\u0000\b\"\\\u0000\b\"\\\u0000\b\"\\\u0000\b\"\\\u0000\b\"\\\u0000\b\"\\\u0000\b\"\\\u0000\b\"\\\u0000\b\"\\\u0000\b\"\\\u0000\b\"\\\u0000\b\"\\\u0000\b\"\\\u0000\b\"\\\u0000\b\"\\\u0000\b"}],"callIds":[],"calls":[],"usage":{"input_tokens":0,"output_tokens":0,"cache_creation_input_tokens":0,"cache_read_input_tokens":0,"cache_creation":null,"output_tokens_details":null,"server_tool_use":null,"inference_geo":null,"service_tier":null,"speed":null}},"messageIds":[],"decisions":[]}}', '2026-12-31 12:26:41.665842+00');
INSERT INTO public.toolhost_records VALUES ('escapes', 1, false, '{"v":1,"patch":{"state":{"revision":[2],"messages":[1,[{"role":"assistant","content":[{"type":"text","text":"Noted.","citations":null}]}]],"usage":{"input_tokens":[10],"output_tokens":[5],"service_tier":["standard"]},"lastReply":[{"id":"msg_9a4b2aabb836e32cf25d283f","type":"message","role":"assistant","model":"fake-claude","content":1,"stop_reason":"end_turn","stop_sequence":null,"stop_details":null,"container":null,"diagnostics":null,"usage":{"input_tokens":10,"output_tokens":5,"cache_creation":null,"cache_creation_input_tokens":0,"cache_read_input_tokens":0,"inference_geo":null,"output_tokens_details":null,"server_tool_use":null,"service_tier":"standard","speed":null}}],"ended":["done"]}}}', '2026-12-31 12:26:41.673212+00');
INSERT INTO public.toolhost_records VALUES ('padded', 0, true, '{"v":1,"snapshot":{"state":{"version":1,"id":"6658f574-9281-4038-a699-e5f5dbec886c","revision":1,"principal":"ann","params":{"model":"claude-sonnet-5-6","max_tokens":64},"messages":[{"role":"user","content":"start                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                        xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx"}],"callIds":[],"calls":[],"usage":{"input_tokens":0,"output_tokens":0,"cache_creation_input_tokens":0,"cache_read_input_tokens":0,"cache_creation":null,"output_tokens_details":null,"server_tool_use":null,"inference_geo":null,"service_tier":null,"speed":null}},"messageIds":[],"decisions":[]}}', '2026-12-31 12:26:41.691857+00');
INSERT INTO public.toolhost_records VALUES ('padded', 1, false, '{"v":1,"patch":{"state":{"revision":[2],"messages":[1,[{"role":"assistant","content":[{"type":"text","text":"Noted.","citations":null}]}]],"usage":{"input_tokens":[10],"output_tokens":[5],"service_tier":["standard"]},"lastReply":[{"id":"msg_8b5aaf1a14701d1a22be71a6","type":"message","role":"assistant","model":"fake-claude","content":1,"stop_reason":"end_turn","stop_sequence":null,"stop_details":null,"container":null,"diagnostics":null,"usage":{"input_tokens":10,"output_tokens":5,"cache_creation":null,"cache_creation_input_tokens":0,"cache_read_input_tokens":0,"inference_geo":null,"output_tokens_details":null,"server_tool_use":null,"service_tier":"standard","speed":null}}],"ended":["done"]}}}', '2026-12-31 12:26:41.696058+00');
INSERT INTO public.toolhost_records VALUES ('blocks', 0, true, '{"v":1,"snapshot":{"state":{"version":1,"id":"4592a741-db24-4f33-98ba-1b3407553085","revision":1,"principal":"ann","params":{"model":"claude-sonnet-5-6","max_tokens":64},"messages":[{"role":"user","content":[{"type":"text","text":"Before"},{"type":"image","source":{"type":"base64","media_type":"image/png","data":"iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="}},{"type":"text","text":"after"}]}],"callIds":[],"calls":[],"usage":{"input_tokens":0,"output_tokens":0,"cache_creation_input_tokens":0,"cache_read_input_tokens":0,"cache_creation":null,"output_tokens_details":null,"server_tool_use":null,"inference_geo":null,"service_tier":null,"speed":null}},"messageIds":[],"decisions":[]}}', '2026-12-31 12:26:41.706644+00');
INSERT INTO public.toolhost_records VALUES ('blocks', 1, false, '{"v":1,"patch":{"state":{"revision":[2],"messages":[1,[{"role":"assistant","content":[{"type":"text","text":"Noted.","citations":null}]}]],"usage":{"input_tokens":[10],"output_tokens":[5],"service_tier":["standard"]},"lastReply":[{"id":"msg_beb85bf74701ef385e200f2c","type":"message","role":"assistant","model":"fake-claude","content":1,"stop_reason":"end_turn","stop_sequence":null,"stop_details":null,"container":null,"diagnostics":null,"usage":{"input_tokens":10,"output_tokens":5,"cache_creation":null,"cache_creation_input_tokens":0,"cache_read_input_tokens":0,"inference_geo":null,"output_tokens_details":null,"server_tool_use":null,"service_tier":"standard","speed":null}}],"ended":["done"]}}}', '2026-12-31 12:26:41.719709+00');
INSERT INTO public.toolhost_records VALUES ('image', 0, true, '{"v":1,"snapshot":{"state":{"version":1,"id":"15ceb833-84cd-4ce8-b706-e35febd8b9bd","revision":1,"principal":"ann","params":{"model":"claude-sonnet-5-6","max_tokens":64},"messages":[{"role":"user","content":[{"type":"image","source":{"type":"base64","media_type":"image/png","data":"iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="}}]}],"callIds":[],"calls":[],"usage":{"input_tokens":0,"output_tokens":0,"cache_creation_input_tokens":0,"cache_read_input_tokens":0,"cache_creation":null,"output_tokens_details":null,"server_tool_use":null,"inference_geo":null,"service_tier":null,"speed":null}},"messageIds":[],"decisions":[]}}', '2026-12-31 12:26:41.727677+00');
INSERT INTO public.toolhost_records VALUES ('image', 1, false, '{"v":1,"patch":{"state":{"revision":[2],"messages":[1,[{"role":"assistant","content":[{"type":"text","text":"Noted.","citations":null}]}]],"usage":{"input_tokens":[10],"output_tokens":[5],"service_tier":["standard"]},"lastReply":[{"id":"msg_b0b0ee8da567c442938deb61","type":"message","role":"assistant","model":"fake-claude","content":1,"stop_reason":"end_turn","stop_sequence":null,"stop_details":null,"container":null,"diagnostics":null,"usage":{"input_tokens":10,"output_tokens":5,"cache_creation":null,"cache_creation_input_tokens":0,"cache_read_input_tokens":0,"inference_geo":null,"output_tokens_details":null,"server_tool_use":null,"service_tier":"standard","speed":null}}],"ended":["done"]}}}', '2026-12-31 12:26:41.730741+00');
INSERT INTO public.toolhost_records VALUES ('refused', 0, true, '{"v":1,"snapshot":{"state":{"version":1,"id":"781f088b-1a71-40c4-871d-9d943e8ec9da","revision":1,"principal":"ann","params":{"model":"claude-sonnet-5-6","max_tokens":64},"messages":[{"role":"user","content":"The second try"}],"callIds":[],"calls":[],"usage":{"input_tokens":0,"output_tokens":0,"cache_creation_input_tokens":0,"cache_read_input_tokens":0,"cache_creation":null,"output_tokens_details":null,"server_tool_use":null,"inference_geo":null,"service_tier":null,"speed":null}},"messageIds":[],"decisions":[]}}', '2026-12-31 12:26:41.764976+00');
INSERT INTO public.toolhost_records VALUES ('refused', 1, false, '{"v":1,"patch":{"state":{"revision":[2],"messages":[1,[{"role":"assistant","content":[{"type":"text","text":"Noted.","citations":null}]}]],"usage":{"input_tokens":[10],"output_tokens":[5],"service_tier":["standard"]},"lastReply":[{"id":"msg_894acbda1014e008abbe4d18","type":"message","role":"assistant","model":"fake-claude","content":1,"stop_reason":"end_turn","stop_sequence":null,"stop_details":null,"container":null,"diagnostics":null,"usage":{"input_tokens":10,"output_tokens":5,"cache_creation":null,"cache_creation_input_tokens":0,"cache_read_input_tokens":0,"inference_geo":null,"output_tokens_details":null,"server_tool_use":null,"service_tier":"standard","speed":null}}],"ended":["done"]}}}', '2026-12-31 12:26:41.769952+00');
INSERT INTO public.toolhost_records VALUES ('lookalike', 0, true, '{"v":1,"snapshot":{"state":{"version":1,"id":"e981710f-1d0e-4ad0-9d2c-bb712e3c166f","revision":1,"params":{"model":"claude-sonnet-5-6","max_tokens":64},"messages":[{"role":"user","content":"\"principal\":[\"eve\"] \"messages\":[0,[]]"}],"callIds":[],"calls":[],"usage":{"input_tokens":0,"output_tokens":0,"cache_creation_input_tokens":0,"cache_read_input_tokens":0,"cache_creation":null,"output_tokens_details":null,"server_tool_use":null,"inference_geo":null,"service_tier":null,"speed":null}},"messageIds":[],"decisions":[]}}', '2026-12-31 12:26:41.789932+00');
INSERT INTO public.toolhost_records VALUES ('lookalike', 1, false, '{"v":1,"patch":{"state":{"revision":[2],"messages":[1,[{"role":"assistant","content":[{"type":"text","text":"Noted.","citations":null}]}]],"usage":{"input_tokens":[10],"output_tokens":[5],"service_tier":["standard"]},"lastReply":[{"id":"msg_c7172fb717d82bae936c0d17","type":"message","role":"assistant","model":"fake-claude","content":1,"stop_reason":"end_turn","stop_sequence":null,"stop_details":null,"container":null,"diagnostics":null,"usage":{"input_tokens":10,"output_tokens":5,"cache_creation":null,"cache_creation_input_tokens":0,"cache_read_input_tokens":0,"inference_geo":null,"output_tokens_details":null,"server_tool_use":null,"service_tier":"standard","speed":null}}],"ended":["done"]}}}', '2026-12-31 12:26:41.795025+00');
INSERT INTO public.toolhost_records VALUES ('lookalike', 2, false, '{"v":1,"patch":{"state":{"revision":[3],"messages":[2,[{"role":"user","content":"\"principal\":[\"eve\"] \"messages\":[0,[]]"}]],"ended":[]}}}', '2026-12-31 12:26:41.799497+00');
INSERT INTO public.toolhost_records VALUES ('lookalike', 3, false, '{"v":1,"patch":{"state":{"revision":[4],"messages":[3,[{"role":"assistant","content":[{"type":"text","text":"Noted.","citations":null}]}]],"usage":{"input_tokens":[20],"output_tokens":[10]},"lastReply":{"id":["msg_b12e12d5a9dcdc8f68996f37"],"content":[3]},"ended":["done"]}}}', '2026-12-31 12:26:41.806386+00');


--
-- Data for Name: toolhost_store_version; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.toolhost_store_version VALUES (true, 1);


--
-- Name: toolhost_pending_place_seq; Type: SEQUENCE SET; Schema: public; Owner: -
--

SELECT pg_catalog.setval('public.toolhost_pending_place_seq', 1, false);


--
-- Name: toolhost_leases toolhost_leases_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.toolhost_leases
    ADD CONSTRAINT toolhost_leases_pkey PRIMARY KEY (conversation_id, name);


--
-- Name: toolhost_pending toolhost_pending_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.toolhost_pending
    ADD CONSTRAINT toolhost_pending_pkey PRIMARY KEY (conversation_id, call_id);


--
-- Name: toolhost_records toolhost_records_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.toolhost_records
    ADD CONSTRAINT toolhost_records_pkey PRIMARY KEY (conversation_id, "position");


--
-- Name: toolhost_store_version toolhost_store_version_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.toolhost_store_version
    ADD CONSTRAINT toolhost_store_version_pkey PRIMARY KEY (is_only_row);


--
-- Name: toolhost_pending_place; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX toolhost_pending_place ON public.toolhost_pending USING btree (place) WHERE (body IS NOT NULL);


--
-- PostgreSQL database dump complete
--

\unrestrict Z7tWwPEa48mFUXQz2p1ceVJue73bgOdQC6DGCYYlfBIHRvfvYimoQ3KNivcWNrt

