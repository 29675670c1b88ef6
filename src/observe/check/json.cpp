// Findings as JSON and SARIF.

#include <fmt/core.h>

#include <cctype>
#include <nlohmann/json.hpp>

#include "tilework/base/process.hpp"
#include "tilework/observe/check/finding.hpp"

namespace tilework::check {
namespace {

using Json = nlohmann::ordered_json;

/// Paths and source lines need not be UTF-8.
std::string dump(const Json& value, int indent) {
    return value.dump(indent, ' ', false, Json::error_handler_t::replace);
}

template <class T>
Json or_null(const std::optional<T>& value) {
    return value ? Json(*value) : Json();
}

Json json_of(const Finding& finding) {
    Json related = Json::array();
    for (const auto& [message, place] : finding.related) {
        related.push_back({{"message", message}, {"file", place.file}, {"line", place.line}, {"text", place.text}});
    }
    return {{"kind", name_of(finding.kind)},
            {"message", finding.message},
            {"file", finding.place.file},
            {"line", finding.place.line},
            {"text", finding.place.text},
            {"kernel", finding.kernel},
            {"chip", or_null(finding.chip)},
            {"core", or_null(finding.core)},
            {"program", or_null(finding.program)},
            {"count", finding.count},
            {"related", related},
            {"fix", finding.fix},
            {"seed", finding.seed}};
}

Place place_of(const Json& object) { return {object.at("file"), object.at("line"), object.at("text")}; }

std::string uri_of(const std::string& file) {
    std::string uri = file.starts_with('/') ? "file://" : "";
    for (const unsigned char letter : file) {
        const bool is_plain =
            letter < 0x80 && (std::isalnum(letter) != 0 ||
                              std::string_view("/-._~").find(static_cast<char>(letter)) != std::string_view::npos);
        uri += is_plain ? std::string(1, static_cast<char>(letter)) : fmt::format("%{:02X}", letter);
    }
    return uri;
}

Json sarif_location(const Place& place) {
    Json physical{{"artifactLocation", {{"uri", uri_of(place.file)}}}};
    if (place.line != 0) {
        physical["region"] = {{"startLine", place.line}, {"snippet", {{"text", place.text}}}};
    }
    return place.file.empty() ? Json::object() : Json{{"physicalLocation", physical}};
}

/// SARIF gives braces and brackets a meaning in messages.
Json sarif_message(std::string_view message) {
    std::string text;
    for (size_t i = 0; i < message.size(); ++i) {
        const bool would_link = message.substr(i).starts_with("](");
        text += would_link ? "\\" : "";
        text.append(message[i] == '{' || message[i] == '}' ? 2 : 1, message[i]);
    }
    return {{"text", text}};
}

Json sarif_result(const Finding& finding) {
    Json related = Json::array();
    for (const Note& note : finding.related) {
        Json location = sarif_location(note.place);
        location["id"] = related.size();
        location["message"] = sarif_message(note.message);
        related.push_back(location);
    }
    return {
        {"ruleId", name_of(finding.kind)},
        {"ruleIndex", static_cast<int>(finding.kind)},
        {"level", finding.is_warning ? "warning" : "error"},
        {"message", sarif_message(finding.fix.empty() ? finding.message : finding.message + ". Fix: " + finding.fix)},
        {"locations", Json::array({sarif_location(finding.place)})},
        {"relatedLocations", related},
        {"occurrenceCount", finding.count}};
}

}  // namespace

std::string to_json(std::span<const Finding> findings) {
    Json report{
        {"version", 1}, {"findings", Json::array()}, {"warnings", Json::array()}, {"suppressed", Json::array()}};
    for (const Finding& finding : findings) {
        report[finding.suppressed   ? "suppressed"
               : finding.is_warning ? "warnings"
                                    : "findings"]
            .push_back(json_of(finding));
    }
    return dump(report, 2) + '\n';
}

std::string to_sarif(std::span<const Finding> findings, std::string_view shortfall) {
    Json rules = Json::array();
    for (const std::string_view name : kKindNames) {
        rules.push_back({{"id", name}});
    }
    Json results = Json::array();
    for (const Finding& finding : findings) {
        if (!finding.suppressed) {
            results.push_back(sarif_result(finding));
        }
    }
    Json invocation{{"executionSuccessful", shortfall.empty()}};
    if (!shortfall.empty()) {
        invocation["toolExecutionNotifications"] =
            Json::array({Json{{"level", "error"}, {"message", sarif_message(shortfall)}}});
    }
    Json run{{"tool", {{"driver", {{"name", "tilework"}, {"version", version()}, {"rules", rules}}}}},
             {"invocations", Json::array({invocation})}};
    // An empty list means that the tool looked, and found nothing.
    if (shortfall.empty() || !results.empty()) {
        run["results"] = results;
    }
    return dump({{"$schema", "https://json.schemastore.org/sarif-2.1.0.json"},
                 {"version", "2.1.0"},
                 {"runs", Json::array({run})}},
                2) +
           '\n';
}

std::string to_record(const Finding& finding) {
    Json record = json_of(finding);
    record["suppressed"] = finding.suppressed;
    record["is_warning"] = finding.is_warning;
    return dump(record, -1);
}

Finding from_record(std::string_view record) {
    const Json object = Json::parse(record);
    Finding finding{.kind = kind_named(object.at("kind").get<std::string>()).value_or(Kind::Race),
                    .message = object.at("message"),
                    .place = place_of(object),
                    .fix = object.at("fix"),
                    .kernel = object.at("kernel"),
                    .count = object.at("count"),
                    .seed = object.at("seed"),
                    .suppressed = object.at("suppressed"),
                    .is_warning = object.at("is_warning")};
    for (const Json& note : object.at("related")) {
        finding.related.push_back({note.at("message"), place_of(note)});
    }
    if (!object.at("chip").is_null()) {
        finding.chip = object.at("chip").get<int>();
    }
    if (!object.at("core").is_null()) {
        finding.core = object.at("core").get<std::array<uint32_t, 2>>();
    }
    if (!object.at("program").is_null()) {
        finding.program = object.at("program").get<std::array<uint32_t, 3>>();
    }
    return finding;
}

}  // namespace tilework::check
